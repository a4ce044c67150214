using System;
using System.Collections.Generic;
using System.Linq;
using Deemster.Core;
using Deemster.Wire;

namespace Deemster.Gateway
{
    /// <summary>Turns the controls of the player's body into the input <c>Input</c>, whose presses are inside its one variant.</summary>
    internal sealed class Controls
    {
        private const int MaxSize = 1024;

        private readonly VariantWriter writer = new();
        private readonly Cell[] held = new Cell[1], pressed = new Cell[1];

        /// <summary>The presses that were true in the last call.</summary>
        private readonly HashSet<string> down = new();

        /// <summary>By each control's name, whether it is a press.</summary>
        private Dictionary<string, bool> presses = new();
        private Session? session;

        /// <summary>Takes a WELCOME's controls. If one has gone, what is held is released, since the gateway would refuse it.</summary>
        public void Take(Session current, Json objects)
        {
            var declared = new Dictionary<string, bool>();
            foreach (var control in objects.Items.Where(type => type["body"].Bool).SelectMany(type => type["input"].Items))
            {
                declared[control["name"].Text] = control["press"].Bool;
            }
            if (current == session && presses.Except(declared).Any())
            {
                session.Inputs.Release();
            }
            (session, presses) = (current, declared);
        }

        public void Hold(Dictionary<string, Variant> controls)
        {
            var kind = session!.Schema.Requests.Find("Input");
            if (presses.Count == 0 || kind == null || kind.Body.Fields.Length != 1 || kind.Body.Fields[0].Kind != Kind.Variant)
            {
                throw new InvalidOperationException("The file of the players' bodies has no \"input\".");
            }
            var anyPressed = false;
            foreach (var (name, value) in controls)
            {
                if (!presses.TryGetValue(name, out var press))
                {
                    throw new ArgumentException($"The body's input has no control \"{name}\".");
                }
                anyPressed |= press && value.AsBool() && !down.Contains(name);
            }
            Encode(controls, held, withPresses: false);
            if (anyPressed && session.PressSeen is { } seen)
            {
                Encode(controls, pressed, withPresses: true);
                session.Inputs.Press(kind, pressed, seen);
            }
            session.Inputs.Hold(kind, held, anyPressed);
            down.Clear();
            foreach (var (name, value) in controls)
            {
                if (presses[name] && value.AsBool())
                {
                    down.Add(name);
                }
            }
        }

        /// <summary>Writes the dictionary into a cell, unless that has the same bytes. Only a new press is true in it.</summary>
        private void Encode(Dictionary<string, Variant> controls, Cell[] into, bool withPresses)
        {
            writer.Clear();
            writer.Header(VariantType.Dictionary).Word(controls.Count);
            foreach (var (name, value) in controls)
            {
                writer.Value(name).Value(presses[name] ? withPresses && value.AsBool() && !down.Contains(name) : value);
            }
            if (writer.Written.Length > MaxSize)
            {
                throw new ArgumentException($"The controls take {writer.Written.Length} bytes, and the gateway takes at most {MaxSize}.");
            }
            if (!writer.Written.SequenceEqual((byte[]?)into[0].Object))
            {
                into[0].Object = writer.Written.ToArray();
            }
        }
    }
}
