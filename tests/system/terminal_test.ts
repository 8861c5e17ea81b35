import assert from "node:assert/strict";
import { CLIFF, eventually, scratch } from "../support/cliff.ts";
import { Conversation } from "../support/conversation.ts";
import { startProvider } from "../support/provider.ts";

const cliff = CLIFF.join(" ");

/** A shell in a tmux server of its own. */
async function terminal(box, shell = "bash --norc") {
  // A shell that is hung up on would write its history while the box is being removed.
  const env = { LANG: "C.UTF-8", TERM: "xterm", HISTFILE: "/dev/null" };
  const tmux = async (...args) => (await box.exec(["tmux", "-S", "tmux", ...args], { env })).stdout;
  await tmux("new-session", "-d", "-x", "80", "-y", "24", shell);
  const screen = () => tmux("capture-pane", "-p");
  return {
    tmux,
    keys: (...keys) => tmux("send-keys", ...keys),
    shows: (pattern) => eventually(async () => pattern.test(await screen()), screen),
    [Symbol.asyncDispose]: () => tmux("kill-server"),
  };
}

Deno.test("watch follows a resize, uses no colour under NO_COLOR, and restores the terminal", async () => {
  await using provider = startProvider();
  await using box = scratch();
  const proxy = await box.serve(provider.url, ["--threshold", "8k"]);
  await proxy.send(new Conversation("chat").steps(20));
  await using term = await terminal(box);
  await term.keys(`before=$(stty -g); ${cliff} watch --port ${new URL(proxy.url).port}`, "Enter");
  await term.shows(/main +[▁-█][^]*^─{80}$/m);
  assert.ok(!(await term.tmux("capture-pane", "-pe")).includes("\x1b["));
  await term.tmux("resize-window", "-x", "160");
  await term.shows(/idle[^]*^─{160}$/m);
  await term.keys("q");
  await term.shows(/before=/);
  await term.keys('[ "$before" = "$(stty -g)" ] && echo same-$?', "Enter");
  await term.shows(/same-0/);
  assert.equal(await term.tmux("display", "-p", "#{alternate_on} #{cursor_flag}"), "0 1\n");
});

Deno.test("under run, Ctrl-C reaches the command once, and Ctrl-Z and fg work", async () => {
  await using box = scratch();
  box.write(
    "agent",
    `trap 'n=$((n + 1))' INT; test -t 0 && echo ready
     until read -r line; do :; done; echo "$n interrupt, then $line"; exit 5`,
  );
  await using term = await terminal(box);
  await term.keys(`${cliff} run -- sh agent`, "Enter");
  await term.shows(/ready/);
  await term.keys("C-c");
  await term.keys("C-z");
  await term.shows(/Stopped/);
  await term.keys("fg; echo code-$?", "Enter");
  await term.shows(/fg;.*\n.*agent/s);
  await term.keys("hello", "Enter");
  await term.shows(/1 interrupt, then hello[^]*code-5/);
});

Deno.test("zsh completes commands and flags", async () => {
  await using box = scratch();
  box.write("completions", (await box.cliff(["completions", "zsh"])).stdout);
  box.write(".zshrc", "autoload -U compinit; compinit -u; . ./completions; PS1='ready> '");
  await using term = await terminal(box, "zsh");
  await term.shows(/ready>/);
  await term.keys("cliff ena", "Tab", "--thr", "Tab");
  await term.shows(/cliff enable --threshold/);
});
