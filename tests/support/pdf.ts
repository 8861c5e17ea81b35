// Writes PDFs, as base64.

import { Buffer } from "node:buffer";
import { deflateSync } from "node:zlib";

/** A PDF's objects as they stand in the file, or `packed` into a compressed object stream. */
export function pdfOf(objects, { packed = false, compress = deflateSync } = {}) {
  const loose = objects.map((object, at) => `${at + 1} 0 obj\n${object}\nendobj\n`).join("");
  const stream = packed && compress(Buffer.from(objects.join("\n")));
  const body = packed
    ? [`1 0 obj\n<</Type/ObjStm/Filter/FlateDecode>>\nstream\r\n`, stream, "\nendstream\nendobj\n"]
    : [loose];
  return Buffer.concat(["%PDF-1.7\n", ...body, "%%EOF\n"].map((part) => Buffer.from(part)))
    .toString("base64");
}

/** The objects of a document with so many pages, and an outline with a count of its own. */
export function pageTree(pages) {
  const kids = Array.from({ length: pages }, (_, at) => `${at + 4} 0 R`);
  return [
    "<< /Type /Catalog /Pages 2 0 R /Outlines 3 0 R >>",
    `<< /Type /Pages /Kids [${kids.join(" ")}] /Count ${pages} >>`,
    "<< /Type /Outlines /Count 999 >>",
    ...kids.map(() => "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] >>"),
  ];
}
