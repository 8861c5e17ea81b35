import { Argument, type Command } from "commander";
import { examples } from "./options.ts";

export function completions(cliff: Command): void {
  cliff.command("completions")
    .description("print the completion script for a shell")
    .addArgument(new Argument("<shell>").choices(["bash", "zsh", "fish"]))
    .addHelpText(
      "after",
      examples(
        'eval "$(cliff completions bash)"    in ~/.bashrc',
        'eval "$(cliff completions zsh)"     in ~/.zshrc, after compinit',
        "cliff completions fish > ~/.config/fish/completions/cliff.fish",
      ),
    )
    .action(async (shell: "bash" | "zsh" | "fish") => {
      const { completionScript } = await import("./completion_scripts.ts");
      console.log(completionScript(shell, cliff));
    });
}
