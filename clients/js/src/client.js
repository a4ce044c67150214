/**
 * @import { Callbacks, Status } from "./callbacks.js"
 * @import { Closing } from "./closing.js"
 * @import { Platform } from "./connection.js"
 */
import { Malformed } from "./bytes.js";
import { CloseCode, isPassing } from "./closing.js";
import { Connection } from "./connection.js";
import { Fit } from "./fit.js";
import { BYE, CLOSE, decodeJSON, encodeHello, MOVE, PART, SERVERS, SNAPSHOT, VERSION, WELCOME } from "./messages.js";
import { Route } from "./route.js";
import { readSchema } from "./schema.js";
import { Session } from "./session.js";
import { EXPOSED } from "./trust.js";

const MAX_MESSAGE = 16 << 20;
/** A client that a server has put off keeps trying for this many times its grace. */
const RESTART_GRACES = 4;
// The rest are seconds.
/** After this long without a message a connection is replaced. */
const SILENCE = 5;
/** The first connection gets longer, since its failure is final and the page may still be loading. */
const FIRST_SILENCE = 20;
/** An attempt to resume gets less, if there is another address to try. */
const TURN_SILENCE = 2;
/** The least time between two attempts to connect. */
const RETRY = 0.5;
/** A client that a server has put off waits for up to this much longer, so that all do not come at once. */
const SPREAD = 1.5;
/** The same for one that keeps trying when it would otherwise have given up. */
const LATE_SPREAD = 4;
/** After this long without an update the client takes the tab to be hidden, and runs by itself. */
const UNATTENDED = 0.25;

/** Keeps a session alive: it shakes hands, replaces connections, follows the room to other servers, and gives up. */
export class Client {
  /** @type {Status} */
  status = "connecting";
  /** @type {Closing | null} */
  closing = null;
  /** @type {Session | null} */
  session = null;
  conditions = { delay: 0, loss: 0 };
  credential;
  fit = new Fit(
    (reason) => this.close(CloseCode.OUTDATED, reason),
    (error) => this.#platform.report(error),
  );

  #platform;
  #callbacks;
  #game;
  #options;
  #choice;
  #keepTrying;
  #back;
  #route;
  #prepare;
  /** @type {Connection | null} */
  #connection = null;
  /** @type {string | undefined} */
  #token;
  #retryAt = 0;
  #lostAt = 0;
  /** @type {Closing | null} Why a server has last put the client off, since the last WELCOME. */
  #putOff = null;
  #attendedAt;
  #running = false;

  /**
   * @param {Platform} platform
   * @param {Callbacks} callbacks
   * @param {{address: string, game?: string, choice: string, options?: import("./messages.js").Options, credential: string,
   *   keepTrying: boolean}} settings
   * @param {(session: Session) => void} prepare called with each new session, before the game hears of it
   */
  constructor(platform, callbacks, { address, game, choice, options, credential, keepTrying }, prepare) {
    this.#platform = platform;
    this.#callbacks = callbacks;
    this.#game = game;
    this.#options = options;
    this.#choice = choice;
    this.#keepTrying = keepTrying;
    this.#back = platform.memory?.recall(choice);
    this.#route = new Route(address, choice);
    this.credential = credential;
    this.#prepare = prepare;
    this.#attendedAt = platform.now();
    if (!this.#route.exposesSecrets) this.#dial(); // or else the first run closes it, once the game can hear of that
    this.#watch();
    platform.beforeUnload?.(() => this.flush());
  }

  update() {
    this.#attendedAt = this.#platform.now();
    this.#run(true);
  }

  /**
   * A hidden tab gets no animation frames, and its timers may fire only once a minute. Messages still arrive on
   * time, so they wake the client, and the timer is only for when they stop.
   */
  #wake() {
    if (this.#platform.now() - this.#attendedAt > UNATTENDED) this.#run(false);
  }

  #watch() {
    this.#platform.after(UNATTENDED, () => {
      if (this.status === "closed") return;
      this.#watch();
      this.#wake();
    });
  }

  /** @param {boolean} attended */
  #run(attended) {
    if (this.#running || this.status === "closed") return;
    this.#running = true;
    try {
      const time = this.#platform.now();
      this.#read(time);
      if (!this.#connection && !this.closing && time >= this.#retryAt) this.#redial(time);
      this.session?.advance(time, { connected: this.status === "connected", attended });
      this.#connection?.flush(time);
    } catch (error) {
      if (!(error instanceof Malformed)) throw error;
      this.close(CloseCode.PROTOCOL, `the server sent a malformed message: ${error.message}`);
    } finally {
      this.#running = false;
    }
  }

  #dial() {
    this.#retryAt = this.#platform.now() + RETRY;
    const { address, choice: room, ticket } = this.#route;
    const hello = () =>
      encodeHello(
        { game: this.#game, room, ticket, resume: this.#token, credential: this.credential },
        { options: this.#options, back: this.#back },
      );
    this.#connection = new Connection(this.#platform, address, this.conditions, hello, () => this.#wake());
  }

  /** Closes rather than have its credential, token, key or ticket cross in the clear, and reports whether it has. */
  #keepsSecretsBack() {
    if (!this.#route.exposesSecrets) return false;
    this.#platform.report(new Error(EXPOSED));
    this.#end({ code: CloseCode.UNREACHABLE, reason: EXPOSED });
    return true;
  }

  /**
   * A browser throws at an address that it will not try, and a server may have named one.
   * @param {number} time
   */
  #redial(time) {
    if (this.#keepsSecretsBack()) return;
    try {
      this.#dial();
    } catch (error) {
      this.#platform.report(error);
      this.#lose(time);
    }
  }

  #hangUp() {
    this.#connection?.close();
    this.#connection = null;
  }

  get #patience() {
    if (!this.session) return FIRST_SILENCE;
    return this.status === "reconnecting" && this.#route.hasAlternatives ? TURN_SILENCE : SILENCE;
  }

  /** @param {number} time */
  #read(time) {
    while (this.#connection) {
      const connection = this.#connection;
      const next = connection.take(time);
      if (next?.item) this.#handle(connection, next.item, next.due);
      else if (next || time - connection.heard > this.#patience) this.#lose(time);
      else return;
    }
  }

  /**
   * @param {Connection} connection
   * @param {Uint8Array} message
   * @param {number} time
   */
  #handle(connection, message, time) {
    if (message.length > MAX_MESSAGE) throw new Malformed("it is larger than 16 MiB");
    if (message[0] === SNAPSHOT && connection.welcomed) this.session?.receive(message, time);
    if (message[0] === PART && connection.welcomed) {
      const whole = connection.assembly.add(message);
      if (whole?.[0] === SNAPSHOT) this.session?.receive(whole, time);
    }
    if (message[0] === CLOSE || message[0] === MOVE || (message[0] === WELCOME && !connection.welcomed)) {
      this.session?.catchUp(); // the last events come before the end that they lead to
      if (this.closing) return;
    }
    if (message[0] === WELCOME) this.#welcome(connection, decodeJSON(message));
    if (message[0] === MOVE) this.#move(decodeJSON(message));
    if (message[0] === SERVERS) this.#route.learn(decodeJSON(message));
    if (message[0] === CLOSE) this.#dismissed(decodeJSON(message));
  }

  /**
   * Only the code of a CLOSE decides whether the client tries again.
   * @param {Record<string, unknown>} close
   */
  #dismissed(close) {
    const code = typeof close.code === "string" && close.code ? close.code : CloseCode.REFUSED;
    const reason = typeof close.reason === "string" && close.reason ? close.reason : "the server ended the session";
    if (!isPassing(code)) return this.#end({ code, reason });
    this.#putOff = { code, reason };
    this.#lose(this.#platform.now());
  }

  /**
   * @param {Connection} connection
   * @param {Record<string, any>} welcome
   */
  #welcome(connection, welcome) {
    const further = connection.welcomed;
    if (further && !welcome.resumed) throw new Malformed("a second WELCOME");
    if (typeof welcome.version !== "number") throw new Malformed("WELCOME has no version");
    if (welcome.version !== VERSION) {
      const reason = `the server speaks version ${welcome.version} of the protocol, and this client ${VERSION}`;
      return this.close(CloseCode.VERSION, reason);
    }
    this.#putOff = null;
    connection.welcomed = true;
    this.#token = typeof welcome.token === "string" ? welcome.token : undefined;
    const schema = readSchema(welcome);
    this.#route.welcomed(schema.room);
    this.#back = undefined;
    if (welcome.resumed) {
      if (!this.session) throw new Malformed("WELCOME resumes a session that never began");
      this.session.grow(schema);
      if (further) return;
      this.session.resume();
    } else {
      if (!this.fit.learn(welcome)) return;
      this.#platform.memory?.keep({ key: welcome.key, room: schema.room, choice: this.#choice });
      this.session?.end();
      this.session?.removeAll();
      if (this.status === "closed") return;
      this.session = new Session(schema, this.#callbacks, this.fit, (message) => {
        if (this.#connection?.welcomed) this.#connection.send(message);
      });
      this.#prepare(this.session);
      if (this.closing) return;
    }
    this.#setStatus("connected");
    if (!welcome.resumed && !this.closing) this.#callbacks.emit("arrive", schema.room);
  }

  /** @param {Record<string, unknown>} move */
  #move(move) {
    const refusal = this.#route.move(move);
    if (refusal) return this.close(CloseCode.PROTOCOL, refusal);
    this.#hangUp();
    this.#retryAt = 0;
    if (this.session) this.#startGrace(this.#platform.now());
  }

  /** @param {number} time */
  #startGrace(time) {
    this.#lostAt = time;
    if (this.status === "connected") this.#setStatus("reconnecting");
  }

  /**
   * Gives up only as an attempt fails, so a tab that slept through the grace period still makes one.
   * @param {number} time
   */
  #lose(time) {
    this.#hangUp();
    const outage = this.#outage(time);
    if (outage && !this.#keepTrying) return this.#end(outage);
    if (this.status === "connected") this.#startGrace(time);
    if (outage || this.#putOff)
      this.#retryAt = time + RETRY + (outage ? LATE_SPREAD : SPREAD) * this.#platform.random();
    this.#route.turn();
  }

  /**
   * Returns why a client would give up at the end of a connection, or null while it has patience left.
   * @param {number} time
   * @returns {Closing | null}
   */
  #outage(time) {
    const { address, home } = this.#route;
    if (!this.session)
      return this.#putOff ?? { code: CloseCode.UNREACHABLE, reason: `could not connect to ${address}` };
    const patience = this.session.schema.grace * (this.#putOff ? RESTART_GRACES : 1);
    if (this.status === "connected" || time < this.#lostAt + patience) return null;
    return this.#putOff ?? { code: CloseCode.LOST, reason: `lost the connection to ${home}` };
  }

  /**
   * Leaves the room, so that the server does not keep the player for the grace period.
   * @param {string} code
   * @param {string} reason
   */
  close(code, reason) {
    this.flush();
    this.#connection?.send(Uint8Array.of(BYE));
    this.#connection?.flush(Infinity);
    this.#end({ code, reason });
  }

  /** Sends all that the server may not have. */
  flush() {
    if (this.status === "connected") this.session?.sendLastFrame(this.#platform.now());
    this.#connection?.flush(Infinity);
  }

  /** @param {Closing} closing */
  #end(closing) {
    if (this.status === "closed") return;
    this.#hangUp();
    this.closing = closing;
    this.#platform.memory?.close(closing.code !== CloseCode.UNREACHABLE && !isPassing(closing.code));
    this.session?.end();
    this.#setStatus("closed");
  }

  /** @param {Status} status */
  #setStatus(status) {
    this.status = status;
    this.#callbacks.emit("status", status);
  }
}
