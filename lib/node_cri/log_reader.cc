// SPDX-License-Identifier: Apache-2.0
#include "node_cri/log_reader.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <deque>
#include <optional>

#include "base/system/descriptor.h"
#include "base/system/open_file.h"
#include "keelson/base/status_macros.h"

namespace keelson::cri {
namespace {

constexpr std::size_t kLogPieceBytes = 64 << 10;
constexpr absl::Duration kFollowPause = absl::Milliseconds(100);
constexpr int kPausesBetweenQuestions = 5;

struct LogRecord {
  std::string_view time;
  bool ends_line = true;
  std::string_view text;  // With its "\n", if it ends a line.
};

// `line` ends in "\n".
std::optional<LogRecord> ParseLogRecord(std::string_view line) {
  std::string_view fields[3];
  for (std::string_view& field : fields) {
    const std::size_t space = line.find(' ');
    if (space == line.npos) return std::nullopt;
    field = line.substr(0, space);
    line.remove_prefix(space + 1);
  }
  const bool ends_line = !fields[2].starts_with('P');
  if (!ends_line) line.remove_suffix(1);
  return LogRecord{fields[0], ends_line, line};
}

using RecordVisitor = std::function<absl::Status(const LogRecord&)>;

// An open file, and how far it has been read.
struct LogFile {
  // As far as `size`.
  absl::Status Read(const Context& ctx, const RecordVisitor& visit) {
    for (std::string piece(kLogPieceBytes, '\0'); offset < size;) {
      KEELSON_RETURN_IF_ERROR(ctx.status());
      const auto wanted = std::min(piece.size(), static_cast<std::size_t>(size - offset));
      const ssize_t got = ::pread(file.get(), piece.data(), wanted, offset);
      if (got < 0) return LastFileError("read", "a container's log");
      if (got == 0) size = offset;  // Something has truncated it.
      offset += got;
      unfinished.append(piece, 0, got);
      std::string_view rest = unfinished;
      for (std::size_t end = 0; (end = rest.find('\n')) != rest.npos; rest.remove_prefix(end + 1)) {
        const std::optional<LogRecord> record = ParseLogRecord(rest.substr(0, end + 1));
        if (record) KEELSON_RETURN_IF_ERROR(visit(*record));
      }
      unfinished.erase(0, unfinished.size() - rest.size());
    }
    return absl::OkStatus();
  }

  // Whether there is more to read.
  bool Measure() {
    struct stat facts{};
    if (::fstat(file.get(), &facts) == 0) {
      size = facts.st_size;
      inode = facts.st_ino;
    }
    if (size < offset) Rewind();
    return offset < size;
  }

  void Rewind() {
    offset = 0;
    unfinished.clear();
  }

  Descriptor file;
  ino_t inode = 0;
  off_t size = 0;
  off_t offset = 0;
  std::string unfinished;
};

class LogReader {
 public:
  explicit LogReader(const std::string& path) : path_(path) {}

  // Opens the files that have come since the last one that is open.
  absl::Status OpenNewer() {
    std::deque<LogFile> found;
    // The newest first, so that a rotation meanwhile shows one twice, and hides none.
    for (const std::string& path : {path_, OlderLogPath(path_)}) {
      LogFile next{Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC))};
      if (!next.file.valid() && errno != ENOENT) return LastFileError("open", path);
      if (!next.file.valid()) continue;
      next.Measure();
      if (IsOpen(next.inode)) break;
      if (found.empty() || next.inode != found.front().inode) found.push_front(std::move(next));
    }
    for (LogFile& file : found) files_.push_back(std::move(file));
    return absl::OkStatus();
  }

  // Of those that Read would give now.
  absl::StatusOr<std::int64_t> CountLines(const Context& ctx) {
    std::int64_t count = 0;
    bool in_line = false;
    const RecordVisitor visit = [&](const LogRecord& record) {
      count += in_line ? 0 : 1;
      in_line = !record.ends_line;
      return absl::OkStatus();
    };
    for (LogFile& file : files_) {
      KEELSON_RETURN_IF_ERROR(file.Read(ctx, visit));
      file.Rewind();
    }
    return count;
  }

  // What the files held when they were last measured.
  absl::Status Read(const Context& ctx, const RecordVisitor& visit) {
    for (LogFile& file : files_) KEELSON_RETURN_IF_ERROR(file.Read(ctx, visit));
    return absl::OkStatus();
  }

  // Whether there is more to read. The runtime writes to a file for a moment after it has been
  // renamed, so each is kept until two others have followed it.
  absl::StatusOr<bool> Measure() {
    while (files_.size() > 2) files_.pop_front();
    KEELSON_RETURN_IF_ERROR(OpenNewer());
    bool more = false;
    // The newest first, so that an older one has all that came before what is found there.
    for (auto file = files_.rbegin(); file != files_.rend(); ++file) more |= file->Measure();
    return more;
  }

 private:
  bool IsOpen(ino_t inode) const {
    for (const LogFile& file : files_) {
      if (file.inode == inode) return true;
    }
    return false;
  }

  const std::string& path_;
  std::deque<LogFile> files_;
};

absl::Status FollowLog(const Context& ctx, LogReader& reader, const RecordVisitor& visit,
                       const std::function<absl::StatusOr<bool>()>& is_running) {
  bool running = true;
  for (std::uint64_t pauses = 0; running; ++pauses) {
    if (pauses % kPausesBetweenQuestions == 0) {
      KEELSON_ASSIGN_OR_RETURN(running, is_running());
    }
    KEELSON_ASSIGN_OR_RETURN(const bool more, reader.Measure());
    if (more) KEELSON_RETURN_IF_ERROR(reader.Read(ctx, visit));
    if (running) KEELSON_RETURN_IF_ERROR(ctx.Sleep(kFollowPause));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadLogFiles(const Context& ctx, const std::string& path, const node::LogQuery& query,
                          const node::LogSink& sink,
                          const std::function<absl::StatusOr<bool>()>& is_running) {
  LogReader reader(path);
  KEELSON_RETURN_IF_ERROR(reader.OpenNewer());
  if (query.tail_lines == 0 && !query.follow) return absl::OkStatus();
  std::int64_t lines_to_skip = 0;
  if (query.tail_lines) {
    KEELSON_ASSIGN_OR_RETURN(lines_to_skip, reader.CountLines(ctx));
    lines_to_skip -= *query.tail_lines;
  }
  const RecordVisitor visit = [&](const LogRecord& record) {
    if (lines_to_skip > 0) {
      lines_to_skip -= record.ends_line ? 1 : 0;
      return absl::OkStatus();
    }
    absl::Time time;
    const bool wanted = absl::ParseTime(absl::RFC3339_full, ToAbsl(record.time), &time, nullptr) &&
                        time >= query.since;
    return wanted ? sink(time, record.text) : absl::OkStatus();
  };
  KEELSON_RETURN_IF_ERROR(reader.Read(ctx, visit));
  return query.follow ? FollowLog(ctx, reader, visit, is_running) : absl::OkStatus();
}

}  // namespace keelson::cri
