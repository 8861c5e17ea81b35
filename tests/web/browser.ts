import { chromium } from "playwright-core";

/** Chromium, with every error and every request that its pages make. */
export async function browse({ box }) {
  const found = await box.exec(["sh", "-c", "command -v chromium"], {
    env: { PATH: Deno.env.get("PATH") },
  });
  const browser = await chromium.launch({
    executablePath: found.stdout.trim(),
    chromiumSandbox: Deno.uid() !== 0,
    args: ["--disable-background-networking"],
    env: { HOME: box.home, PATH: "/usr/bin:/bin" },
  });
  const [errors, origins] = [[], new Set()];
  return {
    errors,
    origins,
    /** Each page has storage of its own, as another browser would. */
    async open(address) {
      const page = await browser.newPage();
      page.on("pageerror", (error) => errors.push(error.message));
      page.on("console", (it) => it.type() === "error" && errors.push(it.text()));
      page.on("request", (request) => origins.add(new URL(request.url()).origin));
      await page.goto(address);
      return page;
    },
    [Symbol.asyncDispose]: () => browser.close(),
  };
}

export const sees = (page, text) =>
  page.getByText(text).filter({ visible: true }).first().waitFor();
