using System;
using System.Linq;
using System.Text;
using Deemster.Wire;

namespace Deemster.Tests.Net
{
    internal static class JsonTests
    {
        private const string Sample =
            @" {""a"": [1, -2.5e2, true, false, null], ""b"": {""c"": ""é\n\u00E9\ud83d\ude00\/""}, ""big"": 18446744073709551615} ";

        [Test]
        public static void ReadsEveryKind()
        {
            Json json = Parse(Sample);
            Check.Sequence(json["a"].Items.Take(2).Select(item => item.Number), new[] { 1, -250.0 });
            Check.Sequence(json["a"].Items.Skip(2).Select(item => item.Bool), new[] { true, false, false });
            Check.Equal(json["b"]["c"].Text, "é\né\U0001F600/");
            Check.Equal(json["big"].Raw, "18446744073709551615");
            Check.True(!json["none"]["deeper"].Exists && json["none"].Text == "" && json["none"].Items.Count == 0);
            Check.Throws<MalformedException>(() => _ = json["a"].Text);
            Check.Throws<MalformedException>(() => _ = Parse("1e999").Number);
        }

        [Test]
        public static void QuotesAnyText()
        {
            string text = new string(Enumerable.Range(0, 300).Select(code => (char)code).ToArray());
            Check.Equal(Parse(Json.Quote(text)).Text, text);
        }

        [Test]
        public static void RefusesWhatIsMalformedOrTooLarge()
        {
            string[] bad =
            {
                "", "{", "[1,]", "[,1]", "{\"a\"}", "{a:1}", "01", "1.", "-", "1e", "tru", "\"a", "\"\\x\"", "\"\\u12\"", "\"\n\"", "1 2",
                new string('[', 100_000), "[" + string.Join(",", Enumerable.Repeat("null", Json.MaxValues)) + "]",
            };
            foreach (string text in bad)
            {
                Check.Throws<MalformedException>(() => Parse(text), text.Substring(0, Math.Min(text.Length, 20)));
            }
            Check.Throws<MalformedException>(() => Json.Parse(new byte[] { (byte)'"', 0xc3, (byte)'"' }));
        }

        [Test]
        public static void HostileBytesAreOnlyEverMalformed()
        {
            var random = new Random(1);
            int refused = 0;
            for (int i = 0; i < 2000; i++)
            {
                try
                {
                    Json.Parse(Hostile.Mutate(random, Encoding.UTF8.GetBytes(Sample)));
                }
                catch (MalformedException)
                {
                    refused++;
                }
            }
            Check.True(refused > 1000 && refused < 2000, $"{refused} were refused");
        }

        private static Json Parse(string text) => Json.Parse(Encoding.UTF8.GetBytes(text));
    }
}
