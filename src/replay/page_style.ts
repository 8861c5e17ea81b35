/** The replay page's style sheet. */
export const STYLE = `
:root {
  color-scheme: light dark;
  --ink: light-dark(#1c2126, #e3e8ed); --paper: light-dark(#fff, #14181c);
  --quiet: light-dark(#5a646e, #9aa5b0); --rule: light-dark(#dde2e7, #2e363e);
  --panel: light-dark(#f3f5f7, #1d2329); --accent: light-dark(#0b7f93, #45bfd3);
}
body {
  max-width: 60rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere;
  font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper);
}
h1 { margin: 0; font-size: 1.6rem; }
h2 { margin: 1.5rem 0 .4rem; font-size: 1rem; }
.quiet, figcaption, th { color: var(--quiet); }
.warning, .advice, pre { padding: .6rem .9rem; border-radius: 6px; background: var(--panel); }
.advice { border-left: 4px solid var(--accent); }
.tables { display: grid; gap: 0 2.5rem; grid-template-columns: repeat(auto-fit, minmax(min(24rem, 100%), 1fr)); }
.wide { grid-column: 1 / -1; }
section { min-width: 0; }
.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .25rem .5rem; border-bottom: 1px solid var(--rule); text-align: right; font-weight: normal; }
th, td { overflow-wrap: normal; }
td { white-space: nowrap; }
th[scope] { padding-left: 0; text-align: left; color: inherit; }
.bar { width: 22%; min-width: 2rem; }
.bar i { display: block; height: .6rem; border-radius: 2px; background: var(--accent); }
summary { padding: .3rem 0; cursor: pointer; }
.conversation { border-top: 1px solid var(--rule); }
.cliff { margin-left: 1.2rem; }
pre { max-height: 70vh; overflow-y: auto; white-space: pre-wrap; font-size: 13px; }
figure { margin: 2rem 0 .5rem; }
.plot { position: relative; }
.plot svg { display: block; width: 100%; height: 15rem; }
.plot span { position: absolute; left: 0; right: 0; font-size: 13px; border-bottom: 1px dashed var(--quiet); }
.without { fill: var(--rule); background: var(--rule); }
.with { fill: var(--accent); background: var(--accent); }
figcaption { margin-top: .4rem; font-size: 13px; }
figcaption i { display: inline-block; width: .7rem; height: .7rem; }
figcaption .with { margin-left: .8rem; }
figcaption span { float: right; }
`;
