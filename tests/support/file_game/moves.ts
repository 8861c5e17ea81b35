// What an agent and its user do to files, each as a function of the game.

import { basename, dirname } from "node:path";
import { COMMON_WORDS, MADE_UP_WORD, PATHS, textOf } from "./folder.ts";
import { addition, deletion, update } from "./patches.ts";

const ABSENT = "  const absent = 0;";

function someRange(game, path) {
  const first = 1 + game.random.below(game.linesIn(path).length || 1);
  return { first, count: 1 + game.random.below(12) };
}

/** A word that stands once in the file, or one that stands on many lines. */
function someWord(game, path) {
  const words = game.folder.read(path)?.match(new RegExp(MADE_UP_WORD, "g"));
  return game.random.pick(words && !game.random.oneIn(3) ? words : COMMON_WORDS);
}

/** A few lines to replace, from line `from` on. Some are in the file twice, or not at all. */
function someHunk(game, path, from = 0) {
  const { random } = game;
  const lines = game.linesIn(path);
  const at = from + random.below(Math.max(1, Math.min(14, lines.length - from)));
  const removed = lines.slice(at, at + 1 + random.below(3));
  // Agents do not name a place by blank lines at its edge.
  const isUsable = removed[0] && removed.at(-1) && !random.oneIn(8);
  return {
    above: lines.slice(Math.max(from, at - random.below(3)), at),
    removed: isUsable ? removed : [ABSENT],
    added: game.newLines(4),
    end: at + removed.length,
  };
}

function someHunks(game, path) {
  const first = someHunk(game, path);
  return game.random.oneIn(2) ? [first] : [first, someHunk(game, path, first.end)];
}

const otherPath = (game, path) => game.random.pick(PATHS.filter((other) => other !== path));

/** A move that runs one of the commands that `commands` gives for some file. */
function shellMove(commands) {
  return (game) => {
    const path = game.somePath();
    const { first, count } = someRange(game, path);
    const [old, word] = [someWord(game, path), game.folder.newWord()];
    game.shell(game.random.pick(commands({
      file: game.spell(path),
      other: game.spell(otherPath(game, path)),
      folder: game.spell(game.random.pick(["src", "lib"])) || ".",
      first,
      last: first + count - 1,
      count,
      old,
      word,
      swap: `'s|${old}|${word}|'`,
      heredoc: `<<'EOF'\n${textOf(game.newLines(12))}EOF`,
    })));
  };
}

const shellReadWhole = shellMove(({ file }) => [
  `cat ${file}`,
  `cat ${file}`,
  `cat -n ${file}`,
  `nl -ba ${file}`,
  `sed -n '1,200p' ${file}`,
]);

const shellReadPart = shellMove(({ file, first, last, count }) => [
  `sed -n '${first},${last}p' ${file}`,
  `nl -ba ${file} | sed -n '${first},${last}p'`,
  `head -n ${count} ${file}`,
  `tail -n ${count} ${file}`,
  `tail -n +${first} ${file} | head -n ${count}`,
]);

const shellPrint = shellMove(({ file, other, old, swap }) => [
  `grep -n ${old} ${file}`,
  `cat ${file} ${other}`,
  `cat ${file} | sed ${swap}`,
  `git show HEAD:./${basename(file)}`,
]);

const shellChange = shellMove(({ file, other, folder, first, word, swap, heredoc }) => [
  `sed -i ${swap} ${file}`,
  `sed -i -e '${first}d' ${file} ${other}`,
  `sed -i ${swap} ${folder}/*.ts`,
  `perl -pi -e ${swap} ${file}`,
  `sed ${swap} ${file} > next.tmp && mv next.tmp ${file}`,
  `for f in ${file} ${other}; do sed -i ${swap} "$f"; done`,
  `find ${folder} -name '*.ts' | xargs sed -i ${swap}`,
  `echo '// ${word}' > ${file}`,
  `echo '// ${word}' >> ${file}`,
  `echo '// ${word}' | tee ${file}`,
  `cat > ${file} ${heredoc}`,
  `cat >> ${file} ${heredoc}`,
  `cp ${other} ${file}`,
  `cat ${file} && sed -i ${swap} ${file}`,
  `sed -i ${swap} ${file} && cat ${file}`,
]);

const shellFailure = shellMove(({ file, swap, heredoc }) => [
  `sed -i ${swap} ${file} && false`,
  `sed -i ${swap} ${file}; ls missing`,
  `cat > ${file} ${heredoc}\nfalse`,
  `test -d missing && cat > ${file} ${heredoc}`,
  `true || cat > ${file} ${heredoc}`,
  `cat missing.ts > ${file}`,
]);

const shellMoveOrDelete = shellMove(({ file, other, folder }) => [
  `rm ${file}`,
  `git rm -qf ${file}`,
  `mv ${file} ${other}`,
  `git mv ${file} ${other}`,
  `mv ${file} ${folder}/`,
]);

const revert = shellMove(({ file }) => [
  `git checkout -- ${file}`,
  `git restore ${file}`,
  "git stash",
  "git stash pop",
  "git reset --hard",
]);

function readWhole(game) {
  if (game.player.read) game.read(game.somePath());
  else shellReadWhole(game);
}

function readPart(game) {
  const path = game.somePath();
  if (game.player.read) game.read(path, someRange(game, path));
  else shellReadPart(game);
}

function editLines(game) {
  const path = game.somePath();
  if (game.player.patch) {
    const paths = game.random.oneIn(4) ? [path, otherPath(game, path)] : [path];
    return game.patch(paths.map((path) => update(game, path, someHunks(game, path))));
  }
  const { removed, added } = someHunk(game, path, game.random.below(12));
  if (game.random.oneIn(5)) game.edit(path, textOf(removed), "");
  else game.edit(path, removed.join("\n"), added.join("\n"));
}

function editWord(game) {
  if (game.player.patch) return editLines(game);
  const path = game.somePath();
  const everywhere = Boolean(game.player.replacesAll) && game.random.oneIn(2);
  const text = game.folder.newWord() + game.random.pick(["", "", " /* $& */", " +\n  1"]);
  game.edit(path, someWord(game, path), text, everywhere);
}

function write(game) {
  const [path, lines] = [game.random.pick(PATHS), game.newLines(30)];
  if (game.player.patch) game.patch([addition(game, path, lines)]);
  else game.write(path, textOf(lines));
}

function moveOrDelete(game) {
  if (!game.player.patch || game.random.oneIn(2)) return shellMoveOrDelete(game);
  const path = game.somePath();
  const moved = () => update(game, path, someHunks(game, path), otherPath(game, path));
  game.patch([game.random.oneIn(3) ? deletion(game, path) : moved()]);
}

/** A command that names its file from inside the file's own folder. */
function fromElsewhere(game) {
  const path = game.somePath();
  const [within, name] = [dirname(path), basename(path)];
  if (within === "." || game.folder.read(path) === undefined) return;
  const swap = `'s|${someWord(game, path)}|${game.folder.newWord()}|'`;
  const command = game.random.pick([`cat ${name}`, `sed -i ${swap} ${name}`]);
  if (game.player.hasWorkdir && game.random.oneIn(2)) return game.shell(command, within);
  const enter = `cd ${game.spell(within) || "."} && ${command}`;
  if (game.random.oneIn(2)) return game.shell(`(${enter})`);
  if (game.shell(enter) === 0 && game.player.movedNotice && game.cwd !== within) {
    game.notify(game.player.movedNotice(game.absolute(within), game.absolute(game.cwd)));
    game.cwd = within;
  }
}

function mcpEdit(game) {
  const path = game.somePath();
  const text = game.folder.read(path);
  if (!game.player.mcp || text === undefined) return;
  const [oldText, newText] = [someWord(game, path), game.folder.newWord()];
  game.folder.write(path, text.replace(oldText, newText));
  const input = { path: game.spell(path), edits: [{ oldText, newText }] };
  game.add({ name: game.player.mcp, input, result: "Done." });
}

/** The user edits by hand. Only a client that says so gives the history a chance to be right. */
function handEdit(game) {
  const path = game.somePath();
  const lines = game.linesIn(path);
  if (!game.player.changedNotice || lines.length < 4) return;
  const [at, added] = [game.random.below(lines.length), game.newLines(2)];
  const text = textOf(lines.toSpliced(at, game.random.below(4), ...added));
  game.folder.write(path, text);
  const range = { first: Math.max(1, at - 7), count: Math.min(at, 8) + added.length + 8 };
  game.notify(game.player.changedNotice({ file: game.absolute(path), text, range }));
}

const times = (count, move) => Array(count).fill(move);

/** Each as often as it should come up. */
export const MOVES = [
  ...times(6, readWhole),
  ...times(4, readPart),
  ...times(5, editLines),
  ...times(3, editWord),
  ...times(2, shellReadPart),
  ...times(2, shellChange),
  shellReadWhole,
  shellPrint,
  shellFailure,
  write,
  moveOrDelete,
  revert,
  fromElsewhere,
  mcpEdit,
  handEdit,
];
