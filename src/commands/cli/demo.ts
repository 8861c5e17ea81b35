import type { Command } from "commander";

export function demo(cliff: Command): void {
  cliff.command("demo")
    .description("show a scripted conversation going through the proxy; needs no key or network")
    .action(async () => {
      const { runDemo } = await import("../demo/demo.ts");
      console.log(await runDemo());
    });
}
