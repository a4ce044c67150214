import { drawCamp } from "./camp.js";
import { drawMatch } from "./match.js";
import { byId, room, write } from "./page.js";

room.on("event", (name, value) => name === "News" && write("news", value.text));

requestAnimationFrame(function frame() {
  room.update();
  const me = room.mine("Account")?.state;
  byId("camp").hidden = !me || room.name !== "main";
  byId("match").hidden = !me || room.name === "main";
  if (me) {
    write(
      "wallet",
      `${me.name || "Nameless"} · rating ${me.rating} · ${me.scrap} scrap · ${me.gems} gems · ${me.armour} armour`,
    );
    if (room.name === "main") drawCamp(me);
    else drawMatch();
  }
  requestAnimationFrame(frame);
});
