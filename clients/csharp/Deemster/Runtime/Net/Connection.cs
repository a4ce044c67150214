using System;
using Deemster.Wire;

namespace Deemster.Net
{
    /// <summary>
    /// A session's way to its room, over one transport after another: the handshake, resuming, coming back, moving and closing.
    /// </summary>
    internal sealed class Connection
    {
        private const int MaxMoves = 8;
        private const int PassingGraces = 4;

        // These are in seconds.
        private const double FirstSilence = 10;
        private const double Silence = 5;
        private const double SilenceWithAlternatives = 2;
        private const double BetweenAttempts = 0.5;
        private const double LongestWait = 4.5;
        private const double LongestUpdate = 1;
        private const double MaxSimulatedDelay = 10;

        private readonly ISession session;
        private readonly Route route;
        private readonly Hello hello;
        private readonly StoredSeat? seat;
        private readonly Func<string, ITransport>? ownTransport;
        private readonly double simulatedDelay;
        private readonly double simulatedLoss;
        private readonly Random random;
        private readonly bool keepsTrying;

        private Attempt? attempt;
        private bool hasStarted;
        private bool wasWelcomed;
        private bool followsMove;
        private int moves;
        private double now;
        private double grace;
        private double lostAt;
        private double attemptedAt;
        private double nextAttemptAt = double.NegativeInfinity;
        private string lastFailure = "";

        /// <summary>The last CLOSE with a passing code since the last WELCOME.</summary>
        private CloseReason? passing;

        /// <summary>It connects in its first update.</summary>
        /// <exception cref="ArgumentException">The address or an option is malformed.</exception>
        public Connection(string address, RoomOptions options, ISession session, Random? random = null)
        {
            this.session = session;
            this.random = random ?? new Random(Guid.NewGuid().GetHashCode()); // Mono's own seed is the time, which clients share.
            route = new Route(Address.Parse(address));
            hello = new Hello(options);
            seat = options.ComeBack ? new StoredSeat(options.Folder, route.Current, options.Game ?? "", options.Choice ?? "") : null;
            ownTransport = options.Transport;
            keepsTrying = options.KeepTrying;
            simulatedDelay = options.SimulatedDelay.TotalSeconds;
            simulatedLoss = options.SimulatedLoss;
            if (simulatedDelay < 0 || simulatedDelay > MaxSimulatedDelay || !(simulatedLoss >= 0 && simulatedLoss <= 1))
            {
                throw new ArgumentException("SimulatedDelay has to be 0 to 10 seconds, and SimulatedLoss 0 to 1", nameof(options));
            }
        }

        /// <summary>It is <see cref="Status.Connected"/> already while the session is given a WELCOME.</summary>
        public Status Status { get; private set; } = Status.Connecting;

        public CloseReason? Reason { get; private set; }

        /// <summary>What each later HELLO presents.</summary>
        public string? Credential
        {
            get => hello.Credential;
            set => hello.Credential = value;
        }

        private bool IsPastGrace => Status == Status.Reconnecting && now - lostAt >= grace * (passing == null ? 1 : PassingGraces);

        private bool IsOutOfTime => IsPastGrace && !keepsTrying;

        /// <summary>Receives, and tells the session. The time is in seconds.</summary>
        public void Update(double now)
        {
            if (Status == Status.Closed)
            {
                return;
            }
            // The time in which the game was not listening, as while it loaded a scene, is not held against the server.
            double elapsed = hasStarted ? Math.Min(now - this.now, LongestUpdate) : 0;
            this.now = now;
            if (!hasStarted)
            {
                hasStarted = true;
                hello.Back = seat?.Take();
            }
            if (attempt != null)
            {
                attempt.Silent += elapsed;
            }
            else if (followsMove || (now >= nextAttemptAt && !IsOutOfTime))
            {
                Dial();
            }
            if (attempt != null)
            {
                Poll(attempt);
            }
            if (IsOutOfTime && !followsMove && attempt?.IsPatient != true)
            {
                Close(passing ?? new CloseReason(CloseCode.Lost, $"the connection was lost: {lastFailure}"), graceful: false);
            }
        }

        /// <summary>Sends a message, which starts with its type. It is dropped unless the status is connected.</summary>
        public void Send(ReadOnlySpan<byte> message, bool reliable)
        {
            if (Status == Status.Connected)
            {
                attempt!.Transport.Send(message, reliable);
            }
        }

        public void Flush() => attempt?.Transport.Flush();

        public void Leave() => End(CloseCode.Left, "the player has left");

        /// <summary>Closes as the game quits. The player keeps its seat for the next run, unless nothing is stored for that.</summary>
        public void Abandon()
        {
            seat?.Release(keep: true);
            if (seat == null)
            {
                SayBye();
            }
            Close(new CloseReason(CloseCode.Left, "the game has quit"), graceful: true);
        }

        /// <summary>Leaves, for a cause of the client's own.</summary>
        public void End(string code, string reason)
        {
            SayBye();
            Close(new CloseReason(code, reason), graceful: true);
        }

        private void Dial()
        {
            if ((wasWelcomed || keepsTrying) && !followsMove)
            {
                route.Advance();
            }
            bool isPatient = followsMove;
            followsMove = false;
            attemptedAt = now;
            Address address = route.Current;
            if (ownTransport != null && !address.IsAllowedByName())
            {
                Lose(address.RefusalOfPublic);
                return;
            }
            ITransport transport = ownTransport != null ? ownTransport(address.WithFingerprint)
                : address.IsWebSocket ? new WebSocketTransport(address)
                : new EnetTransport(address.Resolve());
            if (simulatedDelay > 0 || simulatedLoss > 0)
            {
                transport = new SimulatedLink(transport, simulatedDelay, simulatedLoss, random);
            }
            attempt = new Attempt(transport) { IsPatient = isPatient };
        }

        /// <summary>Any message may end the attempt, by itself or through the game's code.</summary>
        private void Poll(Attempt polled)
        {
            ITransport transport = polled.Transport;
            transport.Update(now);
            if (!polled.HasGreeted && transport.IsOpen)
            {
                Greet(polled);
            }
            try
            {
                while (attempt == polled && transport.TryReceive(out ReadOnlySpan<byte> message))
                {
                    polled.Silent = 0;
                    Receive(polled, message);
                }
            }
            catch (MalformedException error)
            {
                End(CloseCode.Protocol, error.Message);
            }
            if (attempt != polled)
            {
                return;
            }
            bool isSilent = polled.Silent >= AllowedSilence() + simulatedDelay;
            string? failure = transport.Failure ?? (isSilent ? "the server does not answer" : null);
            if (failure != null)
            {
                Lose(failure);
            }
        }

        private double AllowedSilence() => Status switch
        {
            Status.Connecting => FirstSilence,
            Status.Reconnecting when route.HasAlternatives => SilenceWithAlternatives,
            _ => Silence,
        };

        private void Greet(Attempt greeted)
        {
            byte[] message = hello.Encode();
            if (message.Length > Hello.MaxBytes)
            {
                End(CloseCode.Refused, "the credential, the choice and the options come to more than 16 KiB");
                return;
            }
            greeted.HasGreeted = true;
            greeted.Transport.Send(message, reliable: true);
            greeted.Transport.Flush();
        }

        private void Receive(Attempt from, ReadOnlySpan<byte> message)
        {
            if (message.IsEmpty)
            {
                return;
            }
            ReadOnlySpan<byte> body = message.Slice(1);
            switch (message[0])
            {
                case Message.Welcome:
                    OnWelcome(Json.Parse(body));
                    break;
                case Message.Snapshot:
                    OnSnapshot(body);
                    break;
                case Message.Part when from.Parts.Add(body, out ReadOnlySpan<byte> joined):
                    OnSnapshot(joined);
                    break;
                case Message.Wait:
                    from.IsPatient = true;
                    break;
                case Message.Close:
                    OnClose(Json.Parse(body));
                    break;
                case Message.Move:
                    OnMove(Json.Parse(body));
                    break;
                case Message.Servers:
                    route.SetServers(Json.Parse(body)["addresses"].Items);
                    break;
            }
        }

        private void OnWelcome(Json welcome)
        {
            if (welcome["version"].Number != Message.Version)
            {
                End(CloseCode.Version, $"the server speaks protocol {welcome["version"].Raw}, and the client {Message.Version}");
                return;
            }
            bool further = Status == Status.Connected;
            bool resumed = welcome["resumed"].Bool;
            if (resumed ? !wasWelcomed : further)
            {
                throw new MalformedException(resumed ? "a first WELCOME resumes" : "a further WELCOME does not resume");
            }
            if (further)
            {
                session.Welcome(welcome, further: true);
                return;
            }
            grace = welcome["grace"].Number;
            hello.Token = welcome["token"].Text;
            hello.Room = welcome["room"].Text;
            hello.Back = null;
            if (!resumed)
            {
                seat?.Store(welcome["key"].Text, hello.Room);
            }
            route.Settle(route.Current);
            wasWelcomed = true;
            passing = null;
            moves = 0;
            Status = Status.Connected;
            session.Welcome(welcome, further: false);
            if (Status == Status.Connected)
            {
                session.StatusChanged();
            }
        }

        private void OnSnapshot(ReadOnlySpan<byte> body)
        {
            if (Status == Status.Connected)
            {
                session.Snapshot(body);
            }
        }

        private void OnClose(Json close)
        {
            string code = close["code"].Text;
            var reason = new CloseReason(code == "" ? CloseCode.Refused : code, close["reason"].Text);
            if (!(wasWelcomed || keepsTrying) || !CloseCode.IsPassing(code))
            {
                Close(reason, graceful: false);
                return;
            }
            passing = reason;
            Lose(reason.Reason);
        }

        private void OnMove(Json move)
        {
            string named = move["address"].Text;
            Address? address = named == "" ? route.Current : route.Current.Follow(named);
            moves++;
            if (address == null || moves > MaxMoves)
            {
                string why = address == null ? $"cannot follow the server from {route.Current} to {named}" : "is sent on again and again";
                Close(new CloseReason(CloseCode.Moved, $"the client {why}"), graceful: false);
                return;
            }
            hello.Room = move["room"].Text;
            string ticket = move["ticket"].Text;
            HangUp(graceful: false);
            hello.Ticket = ticket;
            route.Settle(address);
            followsMove = true;
            lostAt = now;
            if (Status == Status.Connected)
            {
                Become(Status.Reconnecting);
            }
        }

        private void Lose(string failure)
        {
            HangUp(graceful: false);
            lastFailure = failure;
            // No wait would make a plain connection to a public address safe.
            if (!wasWelcomed && (!keepsTrying || failure.Contains(route.Current.RefusalOfPublic)))
            {
                Close(new CloseReason(CloseCode.Unreachable, $"cannot reach {route.Current}: {failure}"), graceful: false);
                return;
            }
            // A random wait keeps the clients of a server that restarts from all coming back at once.
            nextAttemptAt = passing == null ? attemptedAt + BetweenAttempts : now + 0.25 + 1.75 * random.NextDouble();
            if (IsPastGrace || !wasWelcomed)
            {
                nextAttemptAt = now + BetweenAttempts + (LongestWait - BetweenAttempts) * random.NextDouble();
            }
            if (Status == Status.Connected)
            {
                lostAt = now;
                Become(Status.Reconnecting);
            }
        }

        private void Close(CloseReason reason, bool graceful)
        {
            if (Status == Status.Closed)
            {
                return;
            }
            HangUp(graceful);
            seat?.Release(keep: reason.Code == CloseCode.Unreachable || CloseCode.IsPassing(reason.Code));
            Reason = reason;
            Become(Status.Closed);
        }

        private void SayBye()
        {
            if (attempt?.HasGreeted == true)
            {
                attempt.Transport.Send(new[] { Message.Bye }, reliable: true);
            }
        }

        private void HangUp(bool graceful)
        {
            Attempt? ended = attempt;
            attempt = null;
            hello.Ticket = null;
            if (ended == null)
            {
                return;
            }
            graceful &= ended.HasGreeted;
            if (graceful)
            {
                ended.Transport.Flush();
            }
            ended.Transport.Close(graceful);
        }

        private void Become(Status status)
        {
            Status = status;
            session.StatusChanged();
        }

        /// <summary>One transport, and what lasts only as long as that.</summary>
        private sealed class Attempt
        {
            public Attempt(ITransport transport)
            {
                Transport = transport;
            }

            public ITransport Transport { get; }

            public Parts Parts { get; } = new Parts();

            public bool HasGreeted { get; set; }

            /// <summary>Whether it may outlast the grace, since it follows a MOVE or has brought a WAIT.</summary>
            public bool IsPatient { get; set; }

            /// <summary>The seconds since its last message, or since it began.</summary>
            public double Silent { get; set; }
        }
    }
}
