// Walks a script's syntax tree in the order in which the shell would run it.

import { forEachChild, parse } from "unbash";
import type * as Syntax from "unbash";
import { ANY_FILE, mixed, type Piece, textOf } from "./effect.ts";
import { Findings, type Place, type Proof } from "./findings.ts";
import { effectOf, programNameOf } from "./programs/mod.ts";
import { unwrap } from "./programs/wrappers.ts";
import { inlineInputOf, redirectInput, redirectOutput } from "./redirections.ts";
import {
  afterAssignment,
  afterBuiltin,
  assigning,
  either,
  entering,
  type Scope,
  stillHolds,
} from "./scope.ts";
import { expand, unknown, type Word } from "./words.ts";

/** Counting the scripts inside a script, such as that of `bash -c`. */
const SCRIPT_CHARS = 300_000;
/** The parser scans the rest of the script again for each of these. */
const COSTLY_OPENING = /[$<>]\(|\$\[|<</g;
const SCANNED_CHARS = 2_000_000;
const MOST_DEPTH = 48;
const MOST_NODES = 5000;

interface Context extends Place {
  input: readonly Piece[];
  depth: number;
}

interface Outcome {
  scope: Scope;
  output: readonly Piece[];
}

const atMostRan = (proof: Proof): Proof => proof === "succeeded" ? "ran" : proof;

function deeper(context: Context): Context {
  if (context.depth > MOST_DEPTH) throw new RangeError("the script is nested too deeply");
  return { ...context, depth: context.depth + 1 };
}

/** One walk of one script. It throws if the script is broken, or too much work to follow. */
export class Walk {
  readonly findings = new Findings();
  #chars = 0;
  #scanned = 0;
  #nodes = 0;
  /** The script may have ended early and well, so its success proves nothing of what follows. */
  #mayHaveEnded = false;

  run(script: string, scope: Scope): Outcome {
    return this.#script(script, { scope, proof: "succeeded", input: [mixed([])], depth: 0 });
  }

  #script(script: string, context: Context): Outcome {
    this.#chars += script.length;
    if (this.#chars > SCRIPT_CHARS) throw new RangeError("the script is too long");
    this.#scanned += script.length * (script.match(COSTLY_OPENING)?.length ?? 0);
    if (this.#scanned > SCANNED_CHARS) throw new RangeError("the script is too costly to parse");
    return this.#node(parse(script), context);
  }

  #node(node: Syntax.SyntaxNode, outer: Context): Outcome {
    if (++this.#nodes > MOST_NODES) throw new RangeError("the script has too many words");
    const context = deeper(outer);
    switch (node.type) {
      case "Script":
        if (node.errors?.length) throw new SyntaxError("the script cannot be parsed");
        return this.#list(node.commands, context);
      case "CompoundList":
        return this.#list(node.commands, context);
      case "BraceGroup":
        return this.#node(node.body, context);
      case "Subshell":
        return { ...this.#node(node.body, context), scope: context.scope };
      case "AndOr":
        return this.#chain(node, context);
      case "Pipeline":
        return this.#pipeline(node, context);
      case "Command":
        return this.#command(node, context);
      case "Redirected":
        return this.#redirected(
          node.redirects,
          context,
          (inner) => this.#node(node.command, inner),
        );
      case "For":
      case "Select":
        return this.#for(node, context);
      case "While":
      case "ArithmeticFor":
        return this.#loop(context, (inner) => this.#branches(node, inner));
      case "Function":
      case "Coproc":
        return this.#runsLater(node.body, context);
      default:
        return this.#branches(node, context);
    }
  }

  #list(statements: readonly Syntax.Statement[], context: Context): Outcome {
    let { scope } = context;
    const outputs = statements.map(({ command, background }, index) => {
      if (background) {
        this.findings.isNoisy = true;
        return [mixed(this.#node(command, { ...context, scope, proof: "nothing" }).output)];
      }
      const proof = index === statements.length - 1 ? context.proof : atMostRan(context.proof);
      // Nobody knows how much of the input the commands before it have left.
      const input = index === 0 ? context.input : [mixed([])];
      const outcome = this.#node(command, { ...context, scope, proof, input });
      scope = outcome.scope;
      return outcome.output;
    });
    return { scope, output: outputs.flat() };
  }

  #chain({ commands, operators }: Syntax.AndOr, context: Context): Outcome {
    const lastOr = operators.lastIndexOf("||");
    let { scope } = context;
    /** Covers every command after which the chain may have stopped. */
    let atEnd = scope;
    const outputs = commands.map((command, index) => {
      const isProven = context.proof === "succeeded" && (lastOr < 0 || index > lastOr + 1);
      const proof = isProven ? "succeeded" : index === 0 ? atMostRan(context.proof) : "nothing";
      const isAlternative = operators[index - 1] === "||";
      if (isAlternative) scope = either(context.scope, atEnd);
      const input = index === 0 ? context.input : [mixed([])];
      const outcome = this.#node(command, { ...context, scope, proof, input });
      if (isProven || index === 0) atEnd = outcome.scope;
      else if (outcome.scope !== scope) atEnd = either(atEnd, outcome.scope);
      scope = isAlternative ? atEnd : outcome.scope;
      return outcome.output;
    });
    return { scope: atEnd, output: outputs.flat() };
  }

  #pipeline({ commands, prefixes }: Syntax.Pipeline, context: Context): Outcome {
    this.findings.isNoisy ||= prefixes.some(({ type }) => type === "Time");
    const isNegated = prefixes.some(({ type }) => type === "Negation");
    let outcome: Outcome = { scope: context.scope, output: context.input };
    for (const [index, command] of commands.entries()) {
      const decides = index === commands.length - 1 && !isNegated;
      const proof = decides ? context.proof : atMostRan(context.proof);
      outcome = this.#node(command, { ...context, proof, input: outcome.output });
    }
    return commands.length === 1 ? outcome : { ...outcome, scope: context.scope };
  }

  /** Any other node, such as an `if` or a word: each command inside it may run, or not. */
  #branches(node: Syntax.SyntaxNode, context: Context): Outcome {
    let { scope } = context;
    const outputs: (readonly Piece[])[] = [];
    forEachChild(node, (child) => {
      const outcome = this.#node(child, {
        ...context,
        scope,
        proof: "nothing",
        input: [mixed([])],
      });
      // A substitution runs in a shell of its own, and its output goes into a word.
      if (child.type === "Script") {
        this.findings.isNoisy ||= node.type === "ProcessSubstitution" && node.operator === ">";
        return;
      }
      scope = either(scope, outcome.scope);
      outputs.push(outcome.output);
    });
    const output = outputs.flat();
    return { scope, output: output.length > 0 ? [mixed(output)] : [] };
  }

  #for({ name, wordlist, body }: Syntax.For | Syntax.Select, context: Context): Outcome {
    for (const word of wordlist ?? []) this.#node(word, context);
    const values = wordlist?.flatMap((word) => expand(word, context.scope.variables));
    this.findings.mention(values ?? []);
    const scope = assigning(context.scope, name.value, values);
    const outcome = this.#loop({ ...context, scope }, (inner) => this.#node(body, inner));
    return { ...outcome, scope: assigning(outcome.scope, name.value) };
  }

  #loop(context: Context, turn: (context: Context) => Outcome): Outcome {
    const before = this.findings.actions.length;
    const { scope, output } = turn({ ...context, proof: "nothing", input: [mixed([])] });
    if (stillHolds(context.scope, scope)) return { scope: context.scope, output };
    // Later turns start from somewhere else, so their paths are not those of the first.
    if (this.findings.actions.length > before) this.findings.change([ANY_FILE], context);
    const hasMoved = String(scope.folders) !== String(context.scope.folders);
    const after = either(context.scope, scope);
    return { scope: hasMoved ? { ...after, folders: undefined } : after, output: [mixed([])] };
  }

  /** A function's body, which may be called from any folder and in place of any program. */
  #runsLater(body: Syntax.SyntaxNode, context: Context): Outcome {
    this.findings.isNoisy = true;
    const scope = { folders: undefined, variables: new Map() };
    this.#node(body, { ...context, scope, proof: "nothing" });
    return { scope: context.scope, output: [] };
  }

  #redirected(
    redirections: readonly Syntax.Redirection[],
    context: Context,
    run: (context: Context) => Outcome,
  ): Outcome {
    for (const redirection of redirections) this.#node(redirection, context);
    const place: Place = this.#mayHaveEnded ? { ...context, proof: "nothing" } : context;
    const input = redirectInput(redirections, place, this.findings) ?? context.input;
    const { scope, output } = run({ ...context, ...place, input });
    const left = redirectOutput(redirections, output, place, this.findings);
    // What may not have been printed cannot be looked for in the output.
    return { scope, output: place.proof === "nothing" && left.length > 0 ? [mixed(left)] : left };
  }

  #command(node: Syntax.Command, context: Context): Outcome {
    const { variables } = context.scope;
    const written = node.name ? [node.name, ...node.args] : [];
    const assignments = [...node.prefix, ...node.args].filter((each) => each.type === "Assignment");
    for (const each of new Set([...assignments, ...written])) this.#node(each, context);
    const words = written.flatMap((each) =>
      each.type === "Word" ? expand(each, variables) : [unknown(each.text)]
    );
    const outcome = this.#redirected(
      node.redirects,
      context,
      (inner) => this.#run(words, inlineInputOf(node.redirects), inner),
    );
    // An assignment before a program is for that program alone.
    const lasting = assignments.filter(({ pos }) => !node.name || pos > node.name.pos);
    return { ...outcome, scope: lasting.reduce(afterAssignment, outcome.scope) };
  }

  /** Runs a command, or what it wraps. `inline` is the text of its heredocs. */
  #run(words: readonly Word[], inline: string, outer: Context): Outcome {
    const context = deeper(outer);
    const [program, ...args] = words;
    if (!program) return { scope: context.scope, output: [] };
    const name = programNameOf(program.text);
    const wrapped = unwrap(name, args, textOf(context.input));
    if (!wrapped) return this.#program(name, args, inline, context);

    const scope = wrapped.folder ? entering(context.scope, wrapped.folder) : context.scope;
    const inner: Context = {
      ...context,
      scope,
      proof: wrapped.repeats ? "nothing" : context.proof,
    };
    this.findings.isNoisy ||= wrapped.isNoisy === true;
    this.findings.mention(wrapped.files ?? []);
    const outcome = typeof wrapped.command === "string"
      ? this.#script(wrapped.command, { ...inner, scope: { ...scope, variables: new Map() } })
      : this.#run(wrapped.command, inline, inner);
    this.#mayHaveEnded ||= name === "exec";
    return {
      scope: wrapped.sharesShell ? outcome.scope : context.scope,
      output: wrapped.repeats ? [mixed(outcome.output), mixed([])] : outcome.output,
    };
  }

  #program(name: string, args: readonly Word[], inline: string, context: Context): Outcome {
    const { findings } = this;
    const { scope, input } = context;
    const effect = effectOf({ name, args, input, open: (file) => findings.open(file, scope) });
    findings.mention(effect.files ?? args);
    findings.add(name, effect, context);
    if (effect.isUnknown) findings.name(args, inline || (textOf(input) ?? ""), scope);
    for (const file of effect.tees?.files ?? []) {
      findings.write(file, input, effect.tees?.appends === true, context);
    }
    for (const command of effect.runs ?? []) {
      this.#run(command, "", { ...context, proof: "nothing" });
    }
    this.#mayHaveEnded ||= name === "exit" || name === "return";
    return { scope: afterBuiltin(scope, name, args), output: effect.output ?? [mixed([])] };
  }
}
