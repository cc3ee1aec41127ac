// SPDX-License-Identifier: Apache-2.0
#include <fcntl.h>
#include <sys/stat.h>

#include <memory>
#include <mutex>
#include <utility>

#include "base/status_code.h"
#include "base/system/descriptor.h"
#include "base/system/files.h"
#include "base/system/open_file.h"
#include "base/system/quiet_pipes.h"
#include "keelson/apiserver/audit_log.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/time.h"
#include "keelson/runtime/encoding.h"

namespace keelson {
namespace {

constexpr std::size_t kMaxPolicyBytes = 1 << 20;

Value ArrayOfTexts(const std::vector<std::string>& texts) {
  return Value::Array(texts.begin(), texts.end());
}

void SetUnlessEmpty(Value& object, std::string_view key, Value value) {
  if (value.is_null() || value == Value("") || value == Value(Value::Array())) return;
  object.Ensure(key) = std::move(value);
}

Value AuditedUser(const User& user) {
  Value info = Value::Map();
  SetUnlessEmpty(info, "username", user.name);
  SetUnlessEmpty(info, "uid", user.uid);
  SetUnlessEmpty(info, "groups", ArrayOfTexts(user.groups));
  for (const auto& [key, values] : user.extra)
    info.Ensure("extra").Ensure(key) = ArrayOfTexts(values);
  return info;
}

Value AuditedObject(const Access& access) {
  Value reference;
  if (!access.is_resource()) return reference;
  SetUnlessEmpty(reference, "resource", access.resource.resource);
  SetUnlessEmpty(reference, "namespace", access.namespace_);
  SetUnlessEmpty(reference, "name", access.name);
  SetUnlessEmpty(reference, "apiGroup", access.resource.group);
  SetUnlessEmpty(reference, "apiVersion", access.resource.version);
  SetUnlessEmpty(reference, "subresource", access.subresource);
  return reference;
}

Value AuditedResult(const AuditEvent& event) {
  if (event.code == 0) return nullptr;
  Value status = event.failure ? ToValue(Object(*event.failure)) : Value();
  status.mutable_map().Erase("apiVersion");
  status.mutable_map().Erase("kind");
  status.Ensure("metadata") = Value::Map();
  status.Ensure("code") = event.code;
  return status;
}

// Thread-safe.
class AuditFile {
 public:
  AuditFile(std::string path, Logger logger) : path_(std::move(path)), logger_(std::move(logger)) {}

  absl::Status Open() {
    Descriptor opened(path_ == "-"
                          ? ::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                          : ::open(path_.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600));
    if (!opened.valid() || ::fstat(opened.get(), &identity_) != 0) {
      return LastFileError("open the audit log", path_);
    }
    file_ = std::move(opened);
    return absl::OkStatus();
  }

  void Append(std::string line) {
    std::unique_lock lock(mutex_);
    // While no new file can be made, the one that was moved still takes events.
    if (WasMoved()) Open().IgnoreError();
    if (torn_) line.insert(0, 1, '\n');
    const absl::Status written = Write(line);
    const std::uint64_t lost = std::exchange(lost_, written.ok() ? 0 : lost_ + 1);
    lock.unlock();
    if (!written.ok() && lost == 0) {
      logger_.Log(LogLevel::kError, "audit events are being lost",
                  {{"cause", ToStd(written.message())}});
    } else if (written.ok() && lost > 0) {
      logger_.Log(LogLevel::kWarning, "audit events are written again", {{"lost", Cat(lost)}});
    }
  }

 private:
  bool WasMoved() const {
    struct stat now{};
    return path_ != "-" && (::stat(path_.c_str(), &now) != 0 || now.st_ino != identity_.st_ino ||
                            now.st_dev != identity_.st_dev);
  }

  absl::Status Write(std::string_view rest) {
    const QuietPipes quiet;
    while (!rest.empty()) {
      const ssize_t count = ::write(file_.get(), rest.data(), rest.size());
      if (count < 0 && errno == EINTR) continue;
      if (count <= 0) return LastFileError("write", path_);
      torn_ = rest[count - 1] != '\n';
      rest.remove_prefix(count);
    }
    return absl::OkStatus();
  }

  const std::string path_;
  const Logger logger_;
  std::mutex mutex_;
  Descriptor file_;
  struct stat identity_{};
  bool torn_ = false;  // The file ends in part of a line.
  std::uint64_t lost_ = 0;
};

}  // namespace

Value ToKubernetesEvent(const AuditEvent& event) {
  constexpr const char* kLevels[] = {"None", "Metadata", "Request", "RequestResponse"};
  constexpr const char* kStages[] = {"RequestReceived", "ResponseStarted", "ResponseComplete"};
  Value json = Value::Map{{"kind", "Event"},
                          {"apiVersion", "audit.k8s.io/v1"},
                          {"level", kLevels[static_cast<int>(event.level)]},
                          {"auditID", event.id},
                          {"stage", kStages[static_cast<int>(event.stage)]},
                          {"requestURI", event.uri},
                          {"verb", event.access.verb},
                          {"user", AuditedUser(event.impersonator.value_or(event.user))},
                          {"requestReceivedTimestamp", FormatRfc3339Micro(event.received)},
                          {"stageTimestamp", FormatRfc3339Micro(event.time)}};
  if (event.impersonator) json.Ensure("impersonatedUser") = AuditedUser(event.user);
  SetUnlessEmpty(json, "sourceIPs", ArrayOfTexts(event.source_ips));
  SetUnlessEmpty(json, "userAgent", event.user_agent);
  SetUnlessEmpty(json, "objectRef", AuditedObject(event.access));
  SetUnlessEmpty(json, "responseStatus", AuditedResult(event));
  SetUnlessEmpty(json, "requestObject", event.request_object);
  SetUnlessEmpty(json, "responseObject", event.response_object);
  for (const auto& [key, value] : event.annotations) json.Ensure("annotations").Ensure(key) = value;
  return json;
}

absl::StatusOr<AuditOptions> OpenAuditLog(const AuditLogOptions& options) {
  AuditOptions audit;
  if (options.path.empty()) {
    if (options.policy_file.empty()) return audit;
    return absl::InvalidArgumentError("an audit policy needs the path of a log");
  }
  if (!options.policy_file.empty()) {
    KEELSON_ASSIGN_OR_RETURN(const std::string text,
                             ReadFile(options.policy_file, kMaxPolicyBytes));
    auto policy = ParseAuditPolicy(text);
    KEELSON_RETURN_IF_ERROR(
        Explained(Cat("the audit policy ", Quote(options.policy_file)), policy.status()));
    audit.choose = *std::move(policy);
  }
  const auto file = std::make_shared<AuditFile>(options.path, options.logger);
  KEELSON_RETURN_IF_ERROR(file->Open());
  audit.record = [file](const AuditEvent& event) {
    file->Append(ToJson(ToKubernetesEvent(event)) + '\n');
  };
  return audit;
}

}  // namespace keelson
