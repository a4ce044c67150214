namespace Deemster
{
#pragma warning disable CS1591 // Godot's manual describes each.
    /// <summary>The types of a <see cref="Variant"/>, with Godot's names and numbers.</summary>
    public enum VariantType
    {
        Nil,
        Bool,
        Int,
        Float,
        String,
        Vector2,
        Vector2I,
        Rect2,
        Rect2I,
        Vector3,
        Vector3I,
        Transform2D,
        Vector4,
        Vector4I,
        Plane,
        Quaternion,
        Aabb,
        Basis,
        Transform3D,
        Projection,
        Color,
        StringName,
        NodePath,
        Rid,
        Object,
        Callable,
        Signal,
        Dictionary,
        Array,
        PackedByteArray,
        PackedInt32Array,
        PackedInt64Array,
        PackedFloat32Array,
        PackedFloat64Array,
        PackedStringArray,
        PackedVector2Array,
        PackedVector3Array,
        PackedColorArray,
        PackedVector4Array,
    }
#pragma warning restore CS1591
}
