import assert from "node:assert/strict";
import { file } from "../../src/core/dialects/attachment.ts";
import { pageTree, pdfOf } from "../support/pdf.ts";

const pagesOf = (data) => file("document", data).pages;

Deno.test("a PDF's pages are counted, loose or in a compressed stream", () => {
  for (const packed of [false, true]) {
    for (const pages of [1, 37, 1200]) {
      const pdf = pdfOf(pageTree(pages), { packed });
      assert.equal(pagesOf(pdf), pages);
      assert.equal(pagesOf(`data:application/pdf;base64,${pdf}`), pages);
    }
  }
});

Deno.test("a PDF's old versions of pages, and its inner nodes, are not counted", () => {
  const inner = "<</Count 2/Kids[4 0 R 5 0 R]/Parent 2 0 R/Type/Pages>>";
  assert.equal(pagesOf(pdfOf([inner, ...pageTree(5), "<</Type/Page>>"])), 5);
});

Deno.test("a PDF whose count stands elsewhere has its page objects counted", () => {
  const objects = pageTree(3).map((object) => object.replace("/Count 3", "/Count 88 0 R"));
  assert.equal(pagesOf(pdfOf(objects)), 3);
});

Deno.test("no pages are given for what is encrypted, a bomb, a lie or no PDF", () => {
  const encrypted = pdfOf(pageTree(3), { packed: true, compress: (bytes) => bytes.map((b) => ~b) });
  const bomb = pdfOf([" ".repeat(20_000_000), ...pageTree(3)], { packed: true });
  const lie = pdfOf(["<</Type/Pages/Kids[]/Count 99999999999>>"]);
  for (const data of [encrypted, bomb, lie, btoa(pageTree(3).join()), "https://a.test/a.pdf", ""]) {
    assert.equal(pagesOf(data), undefined);
  }
});
