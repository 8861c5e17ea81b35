/** One table of a report, which the terminal and the page both show. */
export interface Table {
  title: string;
  heading: string[];
  rows: string[][];
  /** For each row, the share from 0 to 1 that a bar beside it should show. */
  bars?: number[];
}
