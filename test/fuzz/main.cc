// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "base/strings.h"
#include "base/system/files.h"
#include "fuzz/engine.h"
#include "fuzz/target.h"

namespace keelson::fuzz {
namespace {

constexpr char kUsage[] = R"(usage:
  keelson-fuzz list                       names the targets
  keelson-fuzz replay                     checks every target's seeds
  keelson-fuzz replay TARGET FILE...      checks those inputs
  keelson-fuzz run TARGET DIRECTORY CPU_SECONDS [LIBFUZZER_FLAG...]
                                          fuzzes, keeping the corpus and findings in DIRECTORY
)";

int ReplaySeeds(const std::vector<Target>& targets) {
  for (const Target& target : targets) {
    const Texts seeds = target.seeds();
    std::cout << target.name << ": " << seeds.size() << " seeds" << std::endl;
    Require(!seeds.empty() && !target.words().empty(), "a target has seeds and a dictionary");
    for (const std::string& seed : seeds) {
      target.check(seed);
      target.check(seed.substr(0, seed.size() / 2));
    }
  }
  std::cout << targets.size() << " passed, 0 failed\n";
  return 0;
}

int Fuzz(const Target& target, const std::string& directory, double cpu_seconds, Texts flags) {
  const std::string corpus = Cat(directory, "/corpus");
  std::filesystem::create_directories(corpus);
  int count = 0;
  for (const std::string& seed : target.seeds())
    std::ofstream(Cat(corpus, "/seed-", ++count)) << seed;

  std::ofstream dictionary(Cat(directory, "/dictionary"));
  for (const std::string& word : target.words()) {
    dictionary << '"';
    for (const unsigned char byte : word) dictionary << absl::StrFormat("\\x%02x", byte);
    dictionary << "\"\n";
  }
  dictionary.close();

  flags.insert(flags.begin(), {corpus, Cat("-dict=", directory, "/dictionary"), "-max_len=4096",
                               Cat("-artifact_prefix=", directory, "/"), "-print_final_stats=1"});
  return RunEngine(target, cpu_seconds, std::move(flags));
}

int Main(const Texts& arguments) {
  const std::vector<Target> targets = {
      JsonTarget(),         YamlTarget(),    ProtobufTarget(),    SelectorsTarget(),
      QuantitiesTarget(),   PatchesTarget(), TokensTarget(),      JwtTarget(),
      KubeconfigTarget(),   PathsTarget(),   ConversionsTarget(), CelParserTarget(),
      CelEvaluatorTarget(), StreamsTarget()};
  if (arguments == Texts{"list"}) {
    for (const Target& target : targets) std::cout << target.name << '\n';
    return 0;
  }
  if (arguments == Texts{"replay"}) return ReplaySeeds(targets);

  const auto target = arguments.size() < 3
                          ? targets.end()
                          : std::ranges::find(targets, arguments[1], &Target::name);
  if (target != targets.end() && arguments[0] == "replay") {
    for (std::size_t i = 2; i < arguments.size(); ++i) {
      target->check(Must(ReadFile(arguments[i]), "the input can be read"));
    }
    return 0;
  }
  double cpu_seconds = 0;
  if (target != targets.end() && arguments[0] == "run" && arguments.size() >= 4 &&
      absl::SimpleAtod(arguments[3], &cpu_seconds)) {
    return Fuzz(*target, arguments[2], cpu_seconds, {arguments.begin() + 4, arguments.end()});
  }
  std::cerr << kUsage;
  return 2;
}

}  // namespace
}  // namespace keelson::fuzz

int main(int argc, char** argv) { return keelson::fuzz::Main({argv + 1, argv + argc}); }
