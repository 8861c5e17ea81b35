import { unknownIn } from "../support/unknown.ts";
import { AGENTS, isWork } from "./agents.ts";
import { IS_LATEST, VERSIONS } from "./packages.ts";
import { playScenario } from "./scenario.ts";
import { APIS } from "./stage.ts";
import { assertInManual } from "./support_table.ts";

const RUNS = Object.entries(AGENTS).flatMap(([name, driver]) =>
  driver.runs.map(([api, mode]) => {
    const cells = [driver.name, VERSIONS[driver.package], APIS[api].title, mode];
    return { name, api, mode, cells };
  })
).sort((a, b) => a.cells[0].localeCompare(b.cells[0], "en"));

for (const { name, api, mode, cells } of RUNS) {
  Deno.test(`scenario: ${name}, ${api}, ${mode}`, async () => {
    const requests = [];
    try {
      const checked = await playScenario(name, api, mode, requests);
      if (IS_LATEST) return;
      assertInManual([...cells, checked], RUNS.map(({ cells }) => cells));
    } finally {
      if (IS_LATEST) await listUnknown(cells, requests);
    }
  });
}

async function listUnknown(cells, requests) {
  // A summary hides the notes in it, but each was in some earlier request as it came.
  const found = await Promise.all(
    requests.filter((it) => isWork(it) && !it.refused).map(unknownIn),
  );
  const all = (kind) => [...new Set(found.flatMap((it) => it[kind]))].sort();
  console.log(cells.join(", "));
  console.log(`  tools that no row knows: ${all("tools").join(", ") || "none"}`);
  console.log(`  notes that no row knows: ${["", ...all("notes")].join("\n    ") || "none"}`);
}
