// Drives a browser for the Go side: a JSON command on each line of the input, and a JSON reply on each of the output.
// The arguments are the package.json beside which Playwright is installed, "chromium" or "firefox", that browser's
// program, and the patience in ms.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const [manifest, kind, executablePath, patience] = process.argv.slice(-4);
const timeout = Number(patience);
const closeWait = 10_000;
const settings = {
  chromium: {
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-proxy-server",
      "--host-resolver-rules=MAP *.* ~NOTFOUND, EXCLUDE 127.*",
    ],
  },
  firefox: {
    channel: "moz-firefox", // a stock Firefox, through WebDriver BiDi
    // Playwright's own profile already turns off updates, telemetry and safe browsing.
    firefoxUserPrefs: {
      "network.dns.disabled": true,
      "network.trr.mode": 5,
      "network.proxy.type": 0,
      "network.captive-portal-service.enabled": false,
      "dom.push.connection.enabled": false,
      "browser.region.network.url": "",
    },
  },
};
// The newest Playwright uses commands that Firefox's long-term release lacks.
const playwright = createRequire(manifest)(kind === "firefox" ? "playwright-firefox-esr" : "playwright-core");
const browser = await playwright[kind].launch({ executablePath, ...settings[kind] });

/** The open pages, each with the errors that it has logged. */
const tabs = new Map();

const commands = {
  async open(tab, url, viewport) {
    const page = await browser.newPage({ viewport });
    tab.page = page;
    page.setDefaultTimeout(timeout);
    page.on("pageerror", (error) => tab.errors.push(error.stack || String(error)));
    page.on("crash", () => tab.errors.push("the page crashed"));
    page.on("console", (message) => {
      const { url } = message.location();
      if (message.type() === "error" && !url.endsWith("/favicon.ico")) tab.errors.push(`${message.text()} (${url})`);
    });
    await page.goto(url);
  },
  // Playwright may never hear that a page has closed in the middle of loading another.
  close: ({ page }) => Promise.race([page?.close(), sleep(closeWait, null, { ref: false })]),
  errors: ({ errors }) => errors,
  run: ({ page }, body) => page.evaluate(`(async () => {${body}\n})()`),
  async wait({ page }, expression) {
    // As text it would be compiled again for each poll, which a page with a strict policy forbids.
    const holds = new Function(`try { return !!(${expression}\n); } catch { return false; }`);
    try {
      await page.waitForFunction(holds, undefined, { polling: 10 });
    } catch {
      throw new Error(`never true; it is now ${await page.evaluate(expression).then(JSON.stringify, String)}`);
    }
  },
  keyDown: ({ page }, key) => page.keyboard.down(key),
  keyUp: ({ page }, key) => page.keyboard.up(key),
  press: ({ page }, key) => page.keyboard.press(key),
  mouseMove: ({ page }, x, y) => page.mouse.move(x, y),
  mouseDown: ({ page }) => page.mouse.down(),
  mouseUp: ({ page }) => page.mouse.up(),
  click: ({ page }, selector) => page.click(selector),
  async clickAgain({ page }) {
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
  },
  reload: ({ page }) => page.reload().then(() => null),
  async touch(tab, touchPoints) {
    tab.session ??= await tab.page.context().newCDPSession(tab.page);
    const type = touchPoints.length === 0 ? "touchEnd" : tab.touching ? "touchMove" : "touchStart";
    tab.touching = touchPoints.length > 0;
    await tab.session.send("Input.dispatchTouchEvent", { type, touchPoints });
  },
  fill: ({ page }, selector, text) => page.fill(selector, text),
  screenshot: ({ page }, path) => page.screenshot({ path }).then(() => null),
};

// Playwright has no fingers and no count of clicks for a stock Firefox, so a script sends those events.
const firefoxCommands = {
  // Playwright would type after the number that a box has.
  async fill({ page }, selector, text) {
    await page.locator(selector).evaluate((box) => {
      if (box.type === "number") box.value = "";
    });
    await page.fill(selector, text);
  },
  clickAgain: ({ page }) =>
    page.evaluate(() => {
      const under = [...document.querySelectorAll(":hover")].at(-1);
      under.dispatchEvent(new MouseEvent("click", { detail: 2, bubbles: true, cancelable: true }));
    }),
  async touch(tab, [point]) {
    const type = !point ? "pointerup" : tab.finger ? "pointermove" : "pointerdown";
    const { x, y } = point ?? tab.finger;
    tab.finger = point;
    if (type === "pointerdown") {
      tab.touched = await tab.page.evaluateHandle(([x, y]) => document.elementFromPoint(x, y), [x, y]);
    }
    const event = { pointerType: "touch", isPrimary: true, clientX: x, clientY: y, bubbles: true };
    await tab.touched.evaluate((on, [type, event]) => on.dispatchEvent(new PointerEvent(type, event)), [type, event]);
  },
};
if (kind === "firefox") Object.assign(commands, firefoxCommands);

async function answer({ id, page, name, args }) {
  if (!tabs.has(page)) tabs.set(page, { errors: [] });
  try {
    return JSON.stringify({ id, value: (await commands[name](tabs.get(page), ...(args ?? []))) ?? null });
  } catch (error) {
    return JSON.stringify({ id, error: String(error) });
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  answer(JSON.parse(line)).then(console.log);
}
// The input ends when the test binary does, even if that crashed.
await browser.close();
process.exit();
