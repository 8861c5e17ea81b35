// Collects what the commands of one script do, in order.

import { EVERY_FILE, type FileAction } from "../../compaction/files/action.ts";
import { isCredentialFile } from "../../compaction/files/credentials.ts";
import { type Effect, type Piece, textOf, WHOLE_TREE } from "./effect.ts";
import { pathsIn } from "./path_words.ts";
import { exactPathOf, pathsOf, type Scope } from "./scope.ts";
import { mayBeCredential } from "./secrets.ts";
import { WHOLE_FILE } from "./selection.ts";
import { literal, type Word } from "./words.ts";

/** What the success of the whole script proves of one of its commands. */
export type Proof = "succeeded" | "ran" | "nothing";

/** Where a command stands. */
export interface Place {
  scope: Scope;
  proof: Proof;
}

const DEVICE = /^\/dev\/(?:null|std(?:in|out|err)|tty|zero|fd\/\d+)$/;

export class Findings {
  /** All but the reads, which depend on what becomes of each command's output. */
  readonly actions: FileAction[] = [];
  /** The names of the programs that are not noisy. */
  readonly programs = new Set<string>();
  isReadOnly = true;
  /** Something may have printed anything, anywhere in the output. */
  isNoisy = false;
  mayHideFailure = false;
  touchesCredentials = false;

  /** All of a file, as it is at this point. */
  open(file: Word, scope: Scope): Piece {
    const at = this.actions.length;
    const path = exactPathOf(file, scope);
    if (path !== undefined && isCredentialFile(path)) this.touchesCredentials = true;
    if (path === undefined || /^\/(?:dev|proc)\//.test(path)) return { is: "other", paths: [], at };
    return { is: "lines", path, selection: WHOLE_FILE, at };
  }

  mention(words: readonly Word[]): void {
    this.touchesCredentials ||= words.some(mayBeCredential);
  }

  change(files: readonly Word[], { scope, proof }: Place): void {
    const certain = new Set<string>();
    const possible = new Set<string>();
    for (const file of files) {
      if (DEVICE.test(file.text)) continue;
      const paths = pathsOf(file, scope);
      const isKnown = file === WHOLE_TREE || (file.is !== "unknown" && paths?.length === 1);
      const into = isKnown && proof === "succeeded" ? certain : possible;
      for (const path of paths ?? [EVERY_FILE]) into.add(path);
    }
    for (const paths of [certain, possible]) {
      if (paths.size === 0) continue;
      this.actions.push({ is: "changed", paths: [...paths], isCertain: paths === certain });
      this.isReadOnly = false;
    }
  }

  /** `content` is sent to a file. */
  write(file: Word, content: readonly Piece[], appends: boolean, place: Place): void {
    if (DEVICE.test(file.text)) return;
    const path = exactPathOf(file, place.scope);
    const text = textOf(content);
    // Agents put `cat > F <<EOF` on a line of its own, and it hardly ever fails.
    const isHeredoc = content.some((piece) => piece.is === "text" && piece.isHeredoc);
    const proof = isHeredoc && place.proof === "ran" ? "succeeded" : place.proof;
    if (path && text !== undefined && proof === "succeeded" && !isCredentialFile(path)) {
      this.actions.push({ is: "wrote", path, text, ...appends && { appends } });
      this.isReadOnly = false;
    } else {
      this.change([file], { ...place, proof });
    }
  }

  /** Any path in these arguments, or in this input, may have been written to. */
  name(args: readonly Word[], input: string, scope: Scope): void {
    const texts = args.flatMap((word) => [word.text, ...word.paths ?? []]);
    const words = pathsIn([...new Set(texts), input].join("\n"));
    this.touchesCredentials ||= words.some(isCredentialFile);
    const paths = words.flatMap((word) => pathsOf(literal(word), scope) ?? [word]);
    if (paths.length > 0) this.actions.push({ is: "named", paths });
  }

  /** Takes in all of an effect that does not depend on the command's input or output. */
  add(name: string, effect: Effect, place: Place): void {
    if (effect.kind === "noisy") this.isNoisy = true;
    else this.programs.add(name);
    this.isReadOnly &&= effect.kind === "lookUp";
    this.mayHideFailure ||= place.proof !== "succeeded";
    this.touchesCredentials ||= effect.printsSecrets === true;
    for (const { from, to } of effect.moves ?? []) this.#move(from, to, place);
    this.change(effect.changes ?? [], place);
    this.change(effect.mayChange ?? [], { ...place, proof: "nothing" });
  }

  #move(from: Word, target: Word, place: Place): void {
    const path = exactPathOf(from, place.scope);
    const to = exactPathOf(target, place.scope);
    if (path && to && place.proof === "succeeded" && !isCredentialFile(to)) {
      this.actions.push({ is: "moved", path, to });
    } else {
      this.change([from, target], place);
    }
  }
}
