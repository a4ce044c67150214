using System;
using System.Collections.Generic;
using System.Linq;
using Deemster.Wire;

namespace Deemster.Tests
{
    internal static class VariantTests
    {
        /// <summary>What the real engine wrote for each literal, and some forms that it only reads.</summary>
        private static IReadOnlyList<Json> Vectors() =>
            Json.Parse(Rig.ReadFile("internal/protocol/godot/variant/testdata/variants.json")).Items;

        private static Variant Decode(Json vector) => new Variant(Rig.FromHex(vector["hex"].Text));

        private static Variant Engine(string literal) => Decode(Vectors().First(vector => vector["literal"].Text == literal));

        private static Variant List(params Variant[] items) => items;

        [Test]
        private static void EveryValueOfTheEngineIsKeptAndCanBeSentBack()
        {
            Check.True(Vectors().Count > 100);
            foreach (var vector in Vectors())
            {
                var value = Decode(vector);
                Variant.Check(Rig.FromHex(vector["hex"].Text));
                Check.Equal((int)value.Type, (int)vector["type_id"].Number, vector["literal"].Text);
                Check.Equal(Rig.ToHex(value.ToGodotBytes()), vector["hex"].Text);
                Check.Sequence(List(value, true).AsArray(), new[] { Variant.FromGodotBytes(value.ToGodotBytes()), true });
                Check.Equal(new Variant(List(value).AsArray()[0].Bytes), value);
            }
        }

        [Test]
        private static void WhatIsReadIsWrittenAsTheEngineDoes()
        {
            int compared = 0;
            foreach (var vector in Vectors().Where(vector => !vector["decode_only"].Exists))
            {
                string literal = vector["literal"].Text;
                bool typed = literal.Contains("TYPE_");
                if (!typed && Rebuild(Decode(vector)) is Variant rebuilt)
                {
                    Check.Equal(Rig.ToHex(rebuilt.ToGodotBytes()), vector["hex"].Text, literal);
                    Check.Equal(rebuilt, Decode(vector), literal);
                    Check.Equal(rebuilt.GetHashCode(), Decode(vector).GetHashCode(), literal);
                    compared++;
                }
            }
            Check.True(compared > 90, $"only {compared} were compared");
        }

        private static Variant? Rebuild(Variant value) => value.Type switch
        {
            VariantType.NodePath or VariantType.Rid or VariantType.Callable or VariantType.Signal => default(Variant?),
            VariantType.Nil => default(Variant),
            VariantType.Bool => value.AsBool(),
            VariantType.Int => value.AsLong(),
            VariantType.Float => (Variant)value.AsDouble(),
            VariantType.String => value.AsString(),
            VariantType.StringName => Variant.StringName(value.AsString()),
            VariantType.Vector2 => value.AsVec2(),
            VariantType.Vector3 => value.AsVec3(),
            VariantType.Quaternion => value.AsQuat(),
            VariantType.Array => value.AsArray().Select(item => Rebuild(item)!.Value).ToArray(),
            VariantType.Dictionary => value.AsDictionary(),
            VariantType.PackedByteArray => value.AsBytes(),
            VariantType.PackedInt32Array => value.AsArray().Select(item => (int)item.AsLong()).ToArray(),
            VariantType.PackedInt64Array => value.AsArray().Select(item => item.AsLong()).ToArray(),
            VariantType.PackedFloat32Array => value.AsArray().Select(item => (float)item.AsDouble()).ToArray(),
            VariantType.PackedFloat64Array => value.AsNumbers(),
            VariantType.PackedStringArray => value.AsArray().Select(item => item.AsString()).ToArray(),
            VariantType.PackedVector2Array => value.AsArray().Select(item => item.AsVec2()).ToArray(),
            VariantType.PackedVector3Array => value.AsArray().Select(item => item.AsVec3()).ToArray(),
            _ => Variant.Of(value.Type, value.AsNumbers()),
        };

        [Test]
        private static void ValuesMeanWhatTheyDoInTheEngine()
        {
            Check.Equal(Engine("-2147483649"), -2147483649);
            Check.Equal(Engine("0.1"), 0.1);
            Check.Equal(Engine("\"日本語\"").AsString(), "日本語");
            Check.Equal(Engine("Quaternion(1, 2, 3, 4)"), new Quat(1, 2, 3, 4));
            Check.Equal(Engine("Vector3i(1, -2, 3)").AsVec3(), new Vec3(1, -2, 3));
            Check.Equal(Engine("[true, 1, 2.5, \"x\"]"), List(true, 1, 2.5, "x"));
            Check.Equal(Engine("{\"b\": 1, \"a\": 2}"), new Dictionary<string, Variant> { ["b"] = 1, ["a"] = 2 });
            Check.Equal(Engine("{a = 1}")["a"], 1);
            Check.Equal(Engine("{a = 1}").AsDictionary()["a"], 1);
            Check.Equal(Engine("{\"in\": {\"list\": [1]}}")["in"]["list"].AsArray()[0], 1);
            Check.Equal(Engine("Array([1, 2], TYPE_INT, &\"\", null)").ToString(), "[1, 2]");
            Check.Equal(Engine("Dictionary({\"a\": 0.5}, TYPE_NIL, &\"\", null, TYPE_FLOAT, &\"\", null)").ToString(), "{\"a\": 0.5}");
            Check.Equal(Engine("PackedColorArray([Color(1, 0.5, 0.25, 1)])").ToString(), "[Color(1, 0.5, 0.25, 1)]");
            Check.Equal(
                string.Join(" ", Vectors().Where(vector => vector["decode_only"].Exists).Select(Decode)),
                "1 1.5 true 7 Vector2(1.5, -2) Vector3(1, 2, 3) [Vector2(1, 2)] [7] [\"abcd\"] \"a\" \"a\"");
        }

        [Test]
        private static void VectorsKeepTheirPrecision() =>
            Check.Equal(List(new Vec3(0.1, 1e12, 3)).AsArray()[0].AsVec3(), new Vec3(0.1, 1e12, 3));

        [Test]
        private static void DifferentValuesAreNotEqual()
        {
            var values = new[] { default, false, true, 0, 1, 1.0, 1.5, "", "a", new Vec2(1, 2), new Vec2(1, 3), List(), List(1), List(2) };
            Check.Equal(values.Sum(a => values.Count(b => a == b)), values.Length);
        }

        [Test]
        private static void AnotherTypeReadsAsZero()
        {
            foreach (var value in new[] { default, Engine("RID()"), Engine("^\".\"") })
            {
                Check.True(!value.AsBool() && value.AsLong() == 0 && value.AsString() == "" && value["a"].IsNull);
                Check.Equal(value.AsArray().Length + value.AsNumbers().Length + value.AsBytes().Length + value.AsDictionary().Count, 0);
                Check.Equal((value.AsVec2(), value.AsVec3(), value.AsQuat()), default);
            }
            Check.Sequence(new[] { Engine("NAN").AsLong(), Engine("-1.5").AsLong() }, new long[] { 0, -1 });
        }

        [Test]
        private static void ReadingAFieldAndMakingAVectorAllocateNothing()
        {
            Variant args = new Dictionary<string, Variant> { ["name"] = "x", ["at"] = new Vec3(1, 2, 3) };
            Action read = () => Check.True(args["at"] == new Vec3(1, 2, 3));
            read();
            Check.Equal(Check.Allocated(read), 0);
        }

        [Test]
        private static void SizeAndNestingAreBounded()
        {
            Variant deepest = 1;
            for (int i = 0; i < VariantFormat.MaxDepth; i++)
            {
                deepest = List(deepest);
            }
            Check.Equal(deepest.ToString(), "[[[[[[[[[...]]]]]]]]]");
            Check.Throws<ArgumentException>(() => List(deepest));
            Check.Throws<MalformedException>(() => Variant.Check(Rig.FromHex("1c00000001000000").Concat(deepest.Bytes!).ToArray()));
            Check.Throws<ArgumentException>(() => List(new byte[VariantWriter.MaxSize]));
            Check.Throws<ArgumentException>(() => Variant.Of(VariantType.Color, 1, 2, 3));
            Check.Throws<ArgumentException>(() => Variant.Of(VariantType.Vector2I, 1, 0.5));
            Check.Throws<ArgumentException>(() => Variant.Of(VariantType.String, 1));
            foreach (string hex in new[] { "1c000000ffffff7f", "21000000ffffffff", "1800000000000000", "27000000", "0000000000000000" })
            {
                Check.Throws<MalformedException>(() => Variant.Check(Rig.FromHex(hex)), hex);
            }
        }

        [Test]
        private static void AFieldWithABadVariantIsMalformed()
        {
            var body = new Field(Json.Parse(System.Text.Encoding.UTF8.GetBytes("{\"fields\": [{\"type\": {\"kind\": \"variant\"}}]}")));
            Check.Throws<MalformedException>(() =>
            {
                var from = new Reader(Rig.FromHex("0402000000"));
                Values.Read(ref from, body, new Cell[1], 0);
            });
        }

        [Test]
        private static void DamagedBytesAreRefusedOrReadSafely()
        {
            var random = new Random(1);
            foreach (var vector in Vectors())
            {
                byte[] whole = Rig.FromHex(vector["hex"].Text);
                Check.Throws<MalformedException>(() => Variant.Check(whole.SkipLast(1).ToArray()));
                for (int i = 0; i < 20; i++)
                {
                    byte[] damaged = whole.ToArray();
                    damaged[random.Next(damaged.Length)] = (byte)random.Next(i % 2 == 0 ? 40 : 256);
                    try
                    {
                        Variant.Check(damaged);
                    }
                    catch (MalformedException)
                    {
                        continue;
                    }
                    var value = new Variant(damaged);
                    Check.True(value.ToString().Length + value.AsNumbers().Length + value["a"].AsBytes().Length > 0);
                }
            }
        }
    }
}
