// Saves a picture of each view, wide and narrow, in a folder. The README's is see-wide-top.png, as docs/calculator.png.

import { launch, visit } from "../tests/browser.js";

const [folder = "."] = process.argv.slice(2);
const SCREENS = {
  wide: { viewport: { width: 1040, height: 1010 }, colorScheme: "light" },
  narrow: { viewport: { width: 375, height: 740 }, colorScheme: "dark" },
} as const;

const browser = await launch();
for (const view of ["size", "choose", "see", "learn"]) {
  for (const [name, screen] of Object.entries(SCREENS)) {
    await visit(
      browser,
      { view },
      async (page) => {
        await page.screenshot({ path: `${folder}/${view}-${name}-top.png` });
        if (view === "see") {
          await page.click("#build");
          await page.waitForSelector("#measured tbody tr:nth-child(5)");
        }
        await page.screenshot({ path: `${folder}/${view}-${name}.png`, fullPage: true });
      },
      screen,
    );
  }
}
await browser.close();
