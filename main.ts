import { main } from "./src/commands/cli/main.ts";

Deno.exit(await main(Deno.args));
