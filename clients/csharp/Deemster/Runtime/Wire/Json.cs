using System;
using System.Collections.Generic;
using System.Globalization;
using System.Text;

namespace Deemster.Wire
{
    internal enum JsonKind
    {
        Null,
        Bool,
        Number,
        Text,
        Array,
        Object,
    }

    /// <summary>
    /// A JSON value. One that is absent or null reads as false, 0, "" or empty. Reading one as another kind than it has throws
    /// <see cref="MalformedException"/>.
    /// </summary>
    internal sealed class Json
    {
        public const int MaxDepth = 200;

        /// <summary>A value of two bytes costs up to a few hundred in memory, so the size of a message is not enough of a bound.</summary>
        public const int MaxValues = 250_000;

        private static readonly Json absent = new Json(JsonKind.Null, null);
        private static readonly Json yes = new Json(JsonKind.Bool, true);
        private static readonly Json no = new Json(JsonKind.Bool, false);
        private static readonly Dictionary<string, Json> noMembers = new Dictionary<string, Json>();
        private static readonly UTF8Encoding strictUtf8 = new UTF8Encoding(false, throwOnInvalidBytes: true);

        private readonly object? content;

        private Json(JsonKind kind, object? content)
        {
            Kind = kind;
            this.content = content;
        }

        public JsonKind Kind { get; }

        public bool Exists => Kind != JsonKind.Null;

        public bool Bool => As(JsonKind.Bool, false);

        /// <summary>A number's own digits, since a double cannot hold every integer of 64 bits.</summary>
        public string Raw => As(JsonKind.Number, "0");

        public double Number
        {
            get
            {
                if (!double.TryParse(Raw, NumberStyles.Float, CultureInfo.InvariantCulture, out double number) || double.IsInfinity(number))
                {
                    throw new MalformedException("a number in JSON is too large");
                }
                return number;
            }
        }

        public string Text => As(JsonKind.Text, "");

        public IReadOnlyList<Json> Items => As<IReadOnlyList<Json>>(JsonKind.Array, Array.Empty<Json>());

        public IReadOnlyDictionary<string, Json> Members => As(JsonKind.Object, noMembers);

        public Json this[string key] => Members.TryGetValue(key, out Json? member) ? member : absent;

        public static Json Parse(ReadOnlySpan<byte> utf8)
        {
            var parser = new Parser(utf8);
            Json value = parser.Value(0);
            parser.End();
            return value;
        }

        /// <summary>Gives text as a JSON string, with its quotes.</summary>
        public static string Quote(string text)
        {
            var quoted = new StringBuilder("\"");
            foreach (char letter in text)
            {
                if (letter == '"' || letter == '\\')
                {
                    quoted.Append('\\').Append(letter);
                }
                else if (letter < ' ')
                {
                    quoted.Append("\\u").Append(((int)letter).ToString("x4", CultureInfo.InvariantCulture));
                }
                else
                {
                    quoted.Append(letter);
                }
            }
            return quoted.Append('"').ToString();
        }

        private T As<T>(JsonKind kind, T zero)
        {
            if (!Exists)
            {
                return zero;
            }
            if (Kind != kind)
            {
                throw new MalformedException($"JSON has a value of the kind {Kind} in the place of {kind}");
            }
            return (T)content!;
        }

        private ref struct Parser
        {
            private readonly ReadOnlySpan<byte> bytes;
            private int at;
            private int values;

            public Parser(ReadOnlySpan<byte> bytes)
            {
                this.bytes = bytes;
                at = 0;
                values = 0;
            }

            private int Next => at < bytes.Length ? bytes[at] : -1;

            public Json Value(int depth)
            {
                values++;
                if (depth > MaxDepth || values > MaxValues)
                {
                    throw new MalformedException("JSON is nested too deeply, or has too many values");
                }
                SkipSpace();
                return Next switch
                {
                    '{' => Members(depth),
                    '[' => Items(depth),
                    '"' => new Json(JsonKind.Text, Text()),
                    't' => Word("true", yes),
                    'f' => Word("false", no),
                    'n' => Word("null", absent),
                    _ => Number(),
                };
            }

            public void End()
            {
                SkipSpace();
                if (at < bytes.Length)
                {
                    throw Unexpected();
                }
            }

            private Json Members(int depth)
            {
                var members = new Dictionary<string, Json>();
                Expect('{');
                while (Continues('}', members.Count))
                {
                    SkipSpace();
                    string key = Text();
                    SkipSpace();
                    Expect(':');
                    members[key] = Value(depth + 1);
                }
                return new Json(JsonKind.Object, members);
            }

            private Json Items(int depth)
            {
                var items = new List<Json>();
                Expect('[');
                while (Continues(']', items.Count))
                {
                    items.Add(Value(depth + 1));
                }
                return new Json(JsonKind.Array, items);
            }

            /// <summary>Takes the closing bracket, or else the comma that comes before each entry but the first.</summary>
            private bool Continues(char closing, int entries)
            {
                SkipSpace();
                if (Take(closing))
                {
                    return false;
                }
                if (entries > 0)
                {
                    Expect(',');
                }
                return true;
            }

            private Json Word(string word, Json value)
            {
                foreach (char letter in word)
                {
                    Expect(letter);
                }
                return value;
            }

            private Json Number()
            {
                int start = at;
                Take('-');
                if (!Take('0'))
                {
                    Digits();
                }
                if (Take('.'))
                {
                    Digits();
                }
                if (Take('e') || Take('E'))
                {
                    _ = Take('+') || Take('-');
                    Digits();
                }
                return new Json(JsonKind.Number, Decode(start));
            }

            private void Digits()
            {
                int start = at;
                while (Next >= '0' && Next <= '9')
                {
                    at++;
                }
                if (at == start)
                {
                    throw Unexpected();
                }
            }

            private string Text()
            {
                Expect('"');
                string plain = Unescaped();
                if (Take('"'))
                {
                    return plain;
                }
                var text = new StringBuilder(plain);
                while (!Take('"'))
                {
                    Expect('\\');
                    text.Append(Escaped());
                    text.Append(Unescaped());
                }
                return text.ToString();
            }

            private string Unescaped()
            {
                int start = at;
                while (Next >= ' ' && Next != '"' && Next != '\\')
                {
                    at++;
                }
                return Decode(start);
            }

            private char Escaped()
            {
                if (!Take('u'))
                {
                    return "\"\\/\b\f\n\r\t"[OneOf("\"\\/bfnrt")];
                }
                int code = 0;
                for (int i = 0; i < 4; i++)
                {
                    int digit = OneOf("0123456789abcdefABCDEF");
                    code = code * 16 + (digit < 16 ? digit : digit - 6);
                }
                return (char)code;
            }

            /// <summary>Takes one of these letters, and gives its index.</summary>
            private int OneOf(string letters)
            {
                int index = letters.IndexOf((char)Next);
                if (index < 0)
                {
                    throw Unexpected();
                }
                at++;
                return index;
            }

            private string Decode(int start)
            {
                try
                {
                    return at == start ? "" : strictUtf8.GetString(bytes.Slice(start, at - start));
                }
                catch (DecoderFallbackException)
                {
                    throw new MalformedException("a string in JSON is not UTF-8");
                }
            }

            private void SkipSpace()
            {
                while (Next == ' ' || Next == '\t' || Next == '\n' || Next == '\r')
                {
                    at++;
                }
            }

            private bool Take(char letter)
            {
                if (Next != letter)
                {
                    return false;
                }
                at++;
                return true;
            }

            private void Expect(char letter)
            {
                if (!Take(letter))
                {
                    throw Unexpected();
                }
            }

            private MalformedException Unexpected() => new MalformedException($"JSON is malformed at byte {at}");
        }
    }
}
