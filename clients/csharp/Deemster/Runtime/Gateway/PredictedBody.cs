using System;
using Deemster.Gateway;
using Deemster.Wire;

namespace Deemster
{
    /// <summary>Moves the player's body by one input, as the worker's step does.</summary>
    /// <param name="body">The body's properties.</param>
    /// <param name="controls">A dictionary of the controls. One that is left out reads as zero.</param>
    /// <param name="delta">The length of the gateway's tick in seconds.</param>
    public delegate void BodyStep(PredictedBody body, Variant controls, double delta);

    /// <summary>
    /// The player's body in one step of its prediction. A client runs the same tick many times, so a step must do nothing but edit this.
    /// It is good only until the step returns.
    /// </summary>
    public sealed class PredictedBody
    {
        private readonly WorldObjects objects;
        private Field fields = null!;
        private Cell[] cells = null!;

        internal PredictedBody(WorldObjects objects) => this.objects = objects;

        /// <summary>False in one run of each input, which is the one to start a sound or an effect in.</summary>
        public bool IsReplay { get; private set; }

        /// <summary>The property <c>position</c>.</summary>
        public Vec3 Position
        {
            get => this["position"].AsVec3();
            set => this["position"] = value;
        }

        /// <summary>A property. One that the player reports reads as it is shown.</summary>
        /// <exception cref="ArgumentException">What is set is not a predicted property, or is not of its type.</exception>
        public Variant this[string name]
        {
            get => BodySteps.Predicted(fields, name) is { } field ? Property.Read(field, cells, field.Offset) : objects.Mine?.Shown[name] ?? default;
            set
            {
                var field = BodySteps.Predicted(fields, name)
                    ?? throw new ArgumentException($"The property {name} is not predicted. It has to be in a channel, and the worker's to write.");
                Property.Write(field, cells, value);
            }
        }

        internal void Begin(Field table, Cell[] values, bool isReplay) => (fields, cells, IsReplay) = (table, values, isReplay);
    }
}
