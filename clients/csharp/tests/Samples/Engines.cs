// The signatures of what the samples use of each engine, so that the build checks what they use of the library. Nothing here is run.
using System;

namespace UnityEngine
{
    public enum KeyCode { Space }

    public enum PrimitiveType { Sphere }

    public struct Vector3
    {
        public Vector3(float x, float y, float z) { }
    }

    public class MonoBehaviour
    {
        public static void Destroy(GameObject gone) => throw new NotSupportedException();
    }

    public abstract class Transform
    {
        public abstract Vector3 position { get; set; }
    }

    public abstract class GameObject
    {
        public abstract Transform transform { get; }

        public static GameObject CreatePrimitive(PrimitiveType type) => throw new NotSupportedException();
    }

    public static class Application
    {
        public static bool runInBackground { get; set; }

        public static string persistentDataPath => throw new NotSupportedException();
    }

    public static class Debug
    {
        public static void Log(object message) => throw new NotSupportedException();
    }

    public static class Input
    {
        public static float GetAxisRaw(string axis) => throw new NotSupportedException();

        public static bool GetKeyDown(KeyCode key) => throw new NotSupportedException();
    }
}

namespace Godot
{
    public enum Colors { Gold, White }

    public struct Vector2
    {
        public float X, Y;

        public Vector2(float x, float y) => (X, Y) = (x, y);
    }

    [AttributeUsage(AttributeTargets.Property)]
    public sealed class ExportAttribute : Attribute { }

    public abstract class Node2D
    {
        public abstract void _Ready();

        public abstract void _Process(double delta);

        public abstract void _Draw();

        public abstract void _ExitTree();

        public void QueueRedraw() => throw new NotSupportedException();

        public void DrawCircle(Vector2 position, float radius, Colors color) => throw new NotSupportedException();
    }

    public static class OS
    {
        public static string GetUserDataDir() => throw new NotSupportedException();
    }

    public static class GD
    {
        public static void Print(string what) => throw new NotSupportedException();
    }

    public static class Input
    {
        public static Vector2 GetVector(string left, string right, string up, string down) => throw new NotSupportedException();

        public static bool IsActionJustPressed(string action) => throw new NotSupportedException();
    }
}
