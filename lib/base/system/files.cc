// SPDX-License-Identifier: Apache-2.0
#include "base/system/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "base/strings.h"
#include "base/system/open_file.h"

namespace keelson {
namespace {

bool WriteAll(const OpenFile& file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(file.descriptor(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  return true;
}

}  // namespace

absl::StatusOr<std::string> ReadFile(const std::string& path, std::size_t max_size) {
  const OpenFile file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.ok()) return LastFileError("read", path);
  std::string contents;
  char buffer[16 << 10];
  while (contents.size() <= max_size) {
    const ssize_t size = ::read(file.descriptor(), buffer, sizeof buffer);
    if (size == 0) return contents;
    if (size < 0 && errno != EINTR) return LastFileError("read", path);
    if (size > 0) contents.append(buffer, static_cast<std::size_t>(size));
  }
  return absl::ResourceExhaustedError(
      Cat("cannot read ", Quote(path), ": it is larger than ", max_size, " bytes"));
}

absl::Status WriteFile(const std::string& path, std::string_view contents, unsigned mode) {
  if (struct stat existing{}; ::stat(path.c_str(), &existing) == 0 && !S_ISREG(existing.st_mode)) {
    return absl::FailedPreconditionError(
        Cat("cannot write ", Quote(path), ": it is not a regular file"));
  }
  const std::size_t slash = path.rfind('/');
  const std::string directory = slash == std::string::npos ? "./" : path.substr(0, slash + 1);
  std::string temporary = directory + ".keelson-XXXXXX";
  const OpenFile file(::mkostemp(temporary.data(), O_CLOEXEC));
  if (!file.ok()) return LastFileError("write", path);
  if (::fchmod(file.descriptor(), mode) != 0 || !WriteAll(file, contents) ||
      ::fsync(file.descriptor()) != 0 || std::rename(temporary.c_str(), path.c_str()) != 0) {
    absl::Status error = LastFileError("write", path);
    ::unlink(temporary.c_str());
    return error;
  }
  // Makes the new name durable. Not every directory can be opened or synced, and the file is in
  // place either way.
  const OpenFile parent(::open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (parent.ok()) ::fsync(parent.descriptor());
  return absl::OkStatus();
}

}  // namespace keelson
