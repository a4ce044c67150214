// The two teams: the lobby before a match, the scoreboard during it, and the result after it.

/** @import { Values } from "/deemster/deemster.js" */
/** @import { Player } from "./game.js" */
import { keys } from "./controls.js";
import { button, byId, capital, make, rebuild, TEAMS } from "./dom.js";
import { mine, players, room } from "./game.js";

/**
 * @param {Player} me
 * @param {Values} match
 */
export function showRoster(me, { phase, winner }) {
  byId("roster").hidden = room.status !== "connected" || (phase === "playing" && !keys.has("Tab"));
  const everyone = players();
  const lines = everyone.map(({ peer, member, record }) => [peer, member, record]);
  rebuild("roster", [me.peer, phase, winner, lines, mine("Voice")?.ignored], () => {
    const inLobby = phase === "lobby";
    const teams = TEAMS.map((name, team) => {
      const head = make("div", "row", make("h3", "", capital(name)));
      if (inLobby && team !== me.member.team) {
        head.append(button(`Join ${capital(name)}`, () => room.ask("ChooseTeam", { team })));
      }
      const members = everyone.filter(({ member }) => member.team === team);
      return make("div", `team ${name}`, head, ...members.map((each) => memberLine(each, inLobby)));
    });
    return [title(phase, winner), make("div", "teams", ...teams), ...(inLobby ? [foot(me.member.ready)] : [])];
  });
}

/** @type {(phase: string, winner: number) => HTMLElement} */
function title(phase, winner) {
  if (phase !== "over") return make("h1", "", phase === "lobby" ? "Lobby" : "Scores");
  return winner < 0 ? make("h1", "", "A draw") : make("h1", TEAMS[winner], `${capital(TEAMS[winner])} wins`);
}

/** @type {(player: Player, inLobby: boolean) => HTMLElement} */
function memberLine({ peer, member, record }, inLobby) {
  const waiting = member.ready ? "ready" : "waiting";
  const ignored = mine("Voice")?.ignored.includes(peer);
  return make(
    "div",
    "row member",
    make("span", "", member.name),
    make("small", member.ready ? "health" : "", inLobby ? waiting : `kills ${record.kills}, deaths ${record.deaths}`),
    peer === room.peer
      ? make("span", "faint", "You")
      : button(ignored ? "Unmute" : "Mute", () => room.ask("Ignore", { player: peer, ignored: !ignored })),
  );
}

/** @param {boolean} ready */
function foot(ready) {
  const help =
    "Hold the hill and win fights to score. The match starts when both teams are ready. " +
    "For an opponent, open this page in another window, or join from Godot.";
  const toggle = () => room.ask("SetReady", { ready: !ready });
  const className = ready ? "" : "primary";
  return make("div", "row", make("p", "", help), button(ready ? "Not ready" : "Ready", toggle, { className }));
}
