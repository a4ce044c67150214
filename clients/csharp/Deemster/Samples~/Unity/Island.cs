// A client for the game that "deemster new" writes. Start that with "deemster dev", put this on an empty object of a new scene, and play.
// It reads the keys through the Input Manager, so "Active Input Handling" in the player's settings has to allow that.
//
// It was written from Unity's manual, and has not been run in Unity.
#nullable enable
using System;
using System.Collections.Generic;
using Deemster;
using UnityEngine;

namespace TreasureHunt
{
    public sealed class Island : MonoBehaviour
    {
        public string Address = "127.0.0.1:7500";

        private readonly Dictionary<Entity<Hunter>, GameObject> bodies = new();
        private Room room = null!;
        private Table<Hunter> hunters = null!;

        private void Start()
        {
            Application.runInBackground = true; // Otherwise a window that loses the focus stops updating, and loses its connection.
            string folder = Application.persistentDataPath;
            room = new Room(Address, new RoomOptions { Credential = GuestKey.Get("mygame", folder: folder), Folder = folder });
            room.StatusChanged += status => Debug.Log($"{status} {room.CloseReason}");
            room.On<Dug>(dug => Debug.Log(dug.Found ? "The treasure is found!" : "Only sand."));

            hunters = room.Table<Hunter>();
            hunters.Spawned += hunter => bodies[hunter] = GameObject.CreatePrimitive(PrimitiveType.Sphere);
            hunters.Removed += hunter =>
            {
                Destroy(bodies[hunter]);
                bodies.Remove(hunter);
            };
            hunters.Predict<Move>(Walk);
        }

        private void Update()
        {
            room.Input(new Move { Dir = new Vec2(Input.GetAxisRaw("Horizontal"), -Input.GetAxisRaw("Vertical")) });
            room.Update();
            foreach (var hunter in hunters)
            {
                // The island's y runs down the screen. This puts its middle in front of the scene's camera.
                var pos = hunter.Shown.Pos;
                bodies[hunter].transform.position = new Vector3((float)pos.X - 11, 6.5f - (float)pos.Y, 4);
            }
            if (Input.GetKeyDown(KeyCode.Space) && hunters.Mine is { } me)
            {
                DigAt(me.Shown.Pos);
            }
        }

        private void OnDestroy() => room?.Dispose();

        private async void DigAt(Vec2 place)
        {
            var reply = await room.Ask(new Dig { At = place });
            if (!reply.Ok)
            {
                Debug.Log($"The dig was refused: {reply.Code}");
            }
        }

        // This repeats walk in game.go, so that the player moves without waiting for the server.
        private static void Walk(Tick tick, ref Hunter me, Move move)
        {
            var to = me.Pos + move.Dir.Limit(1) * (6 * tick.Delta);
            me.Pos = new Vec2(Math.Clamp(to.X, 0, 22), Math.Clamp(to.Y, 0, 11));
        }
    }
}
