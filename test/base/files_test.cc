// SPDX-License-Identifier: Apache-2.0
#include "base/system/files.h"

#include <filesystem>

#include "base/random.h"
#include "support/check.h"

namespace keelson::test {
namespace {

struct ScratchDirectory {
  ScratchDirectory() { std::filesystem::create_directory(path); }
  ~ScratchDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  const std::filesystem::path path = std::filesystem::temp_directory_path() / RandomUid();
};

TEST_CASE("a written file has the new contents and mode, and nothing is left beside it") {
  const ScratchDirectory scratch;
  const std::string path = scratch.path / "config";
  const std::string contents(100'000, '\0');
  REQUIRE_OK(WriteFile(path, "old", 0666));
  CHECK(static_cast<int>(std::filesystem::status(path).permissions()) == 0666);
  REQUIRE_OK(WriteFile(path, contents, 0600));
  CHECK(static_cast<int>(std::filesystem::status(path).permissions()) == 0600);
  CHECK(Ok(ReadFile(path, contents.size())) == contents);
  CHECK(absl::IsResourceExhausted(ReadFile(path, contents.size() - 1).status()));
  CHECK(std::distance(std::filesystem::directory_iterator(scratch.path), {}) == 1);
}

TEST_CASE("a file error names the path and the cause") {
  const ScratchDirectory scratch;
  const std::string path = scratch.path / "absent" / "config";
  CHECK(absl::IsNotFound(ReadFile(path).status()));
  CHECK(MessageOf(WriteFile(path, "", 0600)) ==
        "error: cannot write \"" + path + "\": No such file or directory");
  CHECK_FALSE(ReadFile(scratch.path).ok());
  CHECK(absl::IsFailedPrecondition(WriteFile(scratch.path, "", 0600)));
}

}  // namespace
}  // namespace keelson::test
