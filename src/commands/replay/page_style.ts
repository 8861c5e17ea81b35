import look from "../page/look.css" with { type: "text" };

/** The replay page's style sheet: the shared look, and what a chart with no script needs. */
export const STYLE = `${look}
.cliff { margin-left: 1.2rem; }
.plot { position: relative; margin-top: 1.8rem; }
.plot svg { display: block; width: 100%; height: 15rem; background: none; }
.plot .without { fill-opacity: .4; }
.plot .with { fill-opacity: .35; stroke: var(--accent); stroke-width: 1.5; vector-effect: non-scaling-stroke; }
.plot span { position: absolute; left: 0; right: 0; font-size: 13px; border-bottom: 1px dashed var(--quiet); }
`;
