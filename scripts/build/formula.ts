import { RUNTIME_FOLDER, VERSION } from "../../src/base/system/program.ts";

/** One platform's archive. */
export interface Archive {
  /** Such as `darwin-arm64`. */
  platform: string;
  name: string;
  sha256: string;
}

const rubyString = (text: string) => JSON.stringify(text).replaceAll("#", "\\#");

/** The Homebrew formula for archives that can be fetched from the folder `base`. */
export function formula(archives: readonly Archive[], base: string, homepage: string): string {
  const systems = Object.entries({ darwin: "on_macos", linux: "on_linux" }).flatMap(
    ([os, block]) => {
      const own = archives.filter(({ platform }) => platform.startsWith(os));
      const sources = own.flatMap(({ platform, name, sha256 }) => [
        `    ${platform.endsWith("arm64") ? "on_arm" : "on_intel"} do`,
        `      url ${rubyString(`${base}/${name}`)}`,
        `      sha256 "${sha256}"`,
        "    end",
      ]);
      return own.length > 0 ? [`  ${block} do`, ...sources, "  end", ""] : [];
    },
  );
  return `class Cliff < Formula
  desc "Context compaction for coding agents, as a local API proxy"
  homepage ${rubyString(homepage)}
  version "${VERSION}"
  license "MIT"

${systems.join("\n")}
  def install
    libexec.install "cliff", *Dir["${RUNTIME_FOLDER}"]
    bin.install_symlink libexec/"cliff"
    generate_completions_from_executable(bin/"cliff", "completions")
  end

  test do
    assert_match version.to_s, shell_output("#{bin}/cliff --version")
  end
end
`;
}
