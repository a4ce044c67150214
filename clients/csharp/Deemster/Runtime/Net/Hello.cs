using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Text;
using Deemster.Wire;

namespace Deemster.Net
{
    /// <summary>What the next HELLO will say.</summary>
    internal sealed class Hello
    {
        public const int MaxBytes = 16 << 10;

        private readonly string? game;
        private readonly string? options;

        /// <exception cref="ArgumentException">An option is not a bool, a number or a string.</exception>
        public Hello(RoomOptions given)
        {
            game = given.Game;
            Room = given.Choice;
            Credential = given.Credential;
            if (given.Options.Count > 0)
            {
                options = "{" + string.Join(",", given.Options.Select(Member)) + "}";
            }
        }

        public string? Room { get; set; }

        public string? Credential { get; set; }

        public string? Token { get; set; }

        public string? Ticket { get; set; }

        /// <summary>The stored seat, as JSON.</summary>
        public string? Back { get; set; }

        /// <summary>Gives an option's value as text, which for a bool or a number is its JSON too.</summary>
        public static string OptionText(KeyValuePair<string, object> option)
        {
            CultureInfo invariant = CultureInfo.InvariantCulture;
            return option.Value switch
            {
                string text => text,
                bool flag => flag ? "true" : "false",
                float number when float.IsFinite(number) => number.ToString("R", invariant),
                double number when double.IsFinite(number) => number.ToString("R", invariant),
                sbyte or byte or short or ushort or int or uint or long or ulong or decimal => Convert.ToString(option.Value, invariant),
                _ => throw new ArgumentException($"the option \"{option.Key}\" has to be a bool, a finite number or a string"),
            };
        }

        public byte[] Encode()
        {
            var text = new StringBuilder().Append((char)Message.Hello).Append("{\"version\":").Append(Message.Version);
            Append(text, "game", Quote(game));
            Append(text, "room", Quote(Room));
            Append(text, "options", options);
            Append(text, "ticket", Quote(Ticket));
            Append(text, "resume", Quote(Token));
            Append(text, "credential", Quote(Credential));
            Append(text, "back", Back);
            return Encoding.UTF8.GetBytes(text.Append('}').ToString());
        }

        private static string Member(KeyValuePair<string, object> option) =>
            Json.Quote(option.Key) + ":" + (option.Value is string text ? Json.Quote(text) : OptionText(option));

        private static string? Quote(string? text) => string.IsNullOrEmpty(text) ? null : Json.Quote(text);

        private static void Append(StringBuilder text, string key, string? json)
        {
            if (json != null)
            {
                text.Append(",\"").Append(key).Append("\":").Append(json);
            }
        }
    }
}
