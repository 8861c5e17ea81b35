import assert from "node:assert/strict";
import { scratch } from "../support/cliff.ts";
import { enabler } from "../support/service.ts";

const OWNER = "4242:4343";

Deno.test("as root, enable and disable leave all of a user's home to that user", {
  ignore: Deno.uid() !== 0,
}, async () => {
  const profiles = [
    [".bashrc", "echo mine >.bashrc; chmod 640 .bashrc"],
    [".bashrc", "mkdir dotfiles; echo mine >dotfiles/rc; ln -s dotfiles/rc .bashrc"],
    [".bashrc", "echo mine >rc; ln rc .bashrc"],
    [".bashrc", "ln -s missing .bashrc"],
    [".config/fish/conf.d/cliffcompaction.fish", ":"],
  ];
  for (const [profile, setUp] of profiles) {
    await using box = scratch();
    const sh = async (script) => (await box.exec(["sh", "-c", script])).stdout;
    await sh(`${setUp}; chown -hR ${OWNER} .`);
    const notTheirs = () => sh("find . ! -uid 4242 -o ! -gid 4343");
    const shapes = () => sh("stat -c '%n %a %h %F' .bashrc rc dotfiles/rc");
    const before = await shapes();
    assert.equal((await enabler(box).enable(["--profile", profile])).code, 0);
    assert.match(box.read(profile), /cliffcompaction/);
    assert.deepEqual([await notTheirs(), await shapes()], ["", before], setUp);
    assert.equal((await box.cliff(["disable"])).code, 0);
    assert.deepEqual([await notTheirs(), await shapes()], ["", before], setUp);
  }
});
