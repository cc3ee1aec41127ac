// SPDX-License-Identifier: Apache-2.0
#include "keelson/base/logger.h"

#include <unistd.h>

#include "support/check.h"

namespace keelson::test {
namespace {

TEST_CASE("a sink gets the records at or above its threshold") {
  std::string seen;
  const Logger logger(
      [&](const LogRecord& record) {
        seen += record.message;
        for (const LogField& field : record.fields) seen.append(field.key).append(field.value);
      },
      LogLevel::kWarning);
  logger.Log(LogLevel::kInfo, "quiet");
  logger.Log(LogLevel::kWarning, "loud", {{" a=", "1"}, {" b=", "2"}});
  CHECK(seen == "loud a=1 b=2");
  CHECK_FALSE(Logger().Enabled(LogLevel::kError));
  CHECK_FALSE(Logger(nullptr).Enabled(LogLevel::kError));
}

TEST_CASE("no value can break or forge a line on standard error") {
  int ends[2];
  REQUIRE(::pipe(ends) == 0);
  const int original = ::dup(STDERR_FILENO);
  ::dup2(ends[1], STDERR_FILENO);
  Logger::ToStderr().Log(LogLevel::kError, "it failed",
                         {{"code", "404"}, {"path", "a\n\"b\"\x1b\xff\u2028é"}, {"none", ""}});
  ::dup2(original, STDERR_FILENO);
  ::close(ends[1]);
  std::string line(512, '\0');
  line.resize(std::max<ssize_t>(::read(ends[0], line.data(), line.size()), 0));
  ::close(ends[0]);
  ::close(original);

  REQUIRE(line.starts_with("time="));
  CHECK(line.substr(line.find(' ')) ==
        R"( level=error msg="it failed" code=404 path="a\n\"b\"\x1b\xff\u2028é" none="")"
        "\n");
}

}  // namespace
}  // namespace keelson::test
