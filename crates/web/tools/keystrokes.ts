// Prints the milliseconds from a keystroke in the field of keys to its answer, laid out.

import { launch, visit, type Inputs } from "../tests/browser.js";

const REQUESTS: Inputs[] = ["1%", "1e-6", "1e-9", "1e-12"].flatMap((fpr) =>
  ["size", "choose", "see"].map((view) => ({ view, fpr })),
);
REQUESTS.push(
  { view: "size", find: "fpr", memory: "2MB" },
  { view: "size", find: "n" },
  { view: "size", find: "n", fpr: "1e-9" },
  { view: "choose", fpr: "", "max-memory": "2MB" },
  { view: "choose", "max-memory": "5kB" },
  { view: "choose", fpr: "", optimize: "cost" },
  { view: "choose", for: "redis" },
  { view: "learn" },
);

const NEXT_ANSWER = `window.answered = new Promise((resolve) => {
  addEventListener("keydown", ({ timeStamp }) => {
    const answer = document.getElementById("answer");
    new MutationObserver(() => {
      if (answer.ariaBusy === "false") resolve((answer.offsetHeight, performance.now() - timeStamp));
    }).observe(answer, { attributeFilter: ["aria-busy"] });
  }, { once: true });
}); undefined`;

const browser = await launch();
for (const request of REQUESTS) {
  await visit(browser, request, async (page) => {
    const times = [];
    const field = request.view === "learn" ? "#words" : request.find === "n" ? "#memory" : "#n";
    for (const number of ["2500000", "731942", "48000"]) {
      await page.locator(field).selectText();
      for (const digit of number) {
        await page.waitForTimeout(100);
        await page.evaluate(NEXT_ANSWER);
        await page.keyboard.press(digit);
        times.push(await page.evaluate<number>("window.answered"));
      }
    }
    times.sort((a, b) => a - b);
    const [usual, worst] = [times[times.length >> 1], times.at(-1)].map((it) => it?.toFixed(0));
    console.log(
      `${new URLSearchParams(request).toString()}: usually ${usual} ms, at worst ${worst}`,
    );
  });
}
await browser.close();
