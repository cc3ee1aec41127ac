// SPDX-License-Identifier: Apache-2.0
#include "registry/sealed_storage.h"

#include <mutex>
#include <utility>
#include <vector>

#include "absl/strings/str_split.h"
#include "base/guarded.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"

namespace keelson::registry {
namespace {

std::shared_ptr<Record> WithValue(const Record& record, std::string value) {
  return std::make_shared<Record>(
      Record{record.key, std::move(value), record.created, record.modified, record.expires});
}

}  // namespace

class SealedStorage::OpeningWatch final : public StorageWatch {
 public:
  OpeningWatch(const SealedStorage& storage, std::unique_ptr<StorageWatch> inner)
      : storage_(storage), inner_(std::move(inner)) {}

  absl::StatusOr<Batch> Read(const Context& ctx, const ReadOptions& options) override {
    KEELSON_ASSIGN_OR_RETURN(Batch batch, inner_->Read(ctx, options));
    for (Change& change : batch.changes) {
      change.before = storage_.Opened(std::move(change.before));
      change.after = storage_.Opened(std::move(change.after));
    }
    return batch;
  }

 private:
  const SealedStorage& storage_;
  const std::unique_ptr<StorageWatch> inner_;
};

SealedStorage::SealedStorage(std::shared_ptr<Storage> inner, Encryption encryption,
                             std::string key_root)
    : inner_(std::move(inner)),
      encryption_(std::move(encryption)),
      key_root_(std::move(key_root)) {}

void SealedStorage::Assign(std::string prefix, const GroupResource& resource) {
  std::shared_ptr<const Cipher> cipher = encryption_(resource);
  const std::lock_guard lock(mutex_);
  // Of two resources that are kept in one place, either may ask for encryption.
  std::shared_ptr<const Cipher>& assigned = ciphers_[std::move(prefix)];
  if (assigned == nullptr) assigned = std::move(cipher);
}

std::shared_ptr<const Cipher> SealedStorage::CipherFor(std::string_view key) const {
  std::shared_lock lock(mutex_);
  for (std::size_t end = key.rfind('/'); end != std::string_view::npos && end > 0;
       end = key.rfind('/', end - 1)) {
    const auto found = ciphers_.find(key.substr(0, end + 1));
    if (found != ciphers_.end()) return found->second;
  }
  lock.unlock();
  if (!key.starts_with(key_root_)) return nullptr;
  const std::vector<std::string> parts = absl::StrSplit(ToAbsl(key.substr(key_root_.size())), '/');
  if (parts.size() < 3 || parts[0].find('.') == std::string::npos) return nullptr;
  return encryption_({parts[0], parts[1]});
}

RecordPtr SealedStorage::Opened(RecordPtr stored) const {
  const std::shared_ptr<const Cipher> cipher = stored ? CipherFor(stored->key) : nullptr;
  if (cipher == nullptr) return stored;
  auto opened = Guarded([&] { return cipher->Open(stored->key, stored->value); });
  const auto record = opened.ok() ? WithValue(*stored, std::move(opened->value))
                                  : WithValue(*stored, stored->value);
  record->stale = opened.ok() && opened->stale;
  record->fault = opened.status();
  return record;
}

absl::StatusOr<RecordPtr> SealedStorage::Get(const Context& ctx, std::string_view key) {
  KEELSON_ASSIGN_OR_RETURN(RecordPtr stored, inner_->Get(ctx, key));
  return Opened(std::move(stored));
}

absl::StatusOr<Storage::Page> SealedStorage::Range(const Context& ctx,
                                                   const RangeOptions& options) {
  KEELSON_ASSIGN_OR_RETURN(Page page, inner_->Range(ctx, options));
  for (RecordPtr& record : page.records) record = Opened(std::move(record));
  return page;
}

absl::StatusOr<RecordPtr> SealedStorage::Put(const Context& ctx, std::string_view key,
                                             std::string value, const PutOptions& options) {
  const std::shared_ptr<const Cipher> cipher = CipherFor(key);
  if (cipher == nullptr) return inner_->Put(ctx, key, std::move(value), options);
  absl::StatusOr<std::string> sealed = cipher->Seal(key, value);
  // Not its own code, which could pass for an outcome of the write.
  if (!sealed.ok()) {
    return InternalError(Cat("cannot encrypt ", Quote(key), ": ", sealed.status().message()));
  }
  KEELSON_ASSIGN_OR_RETURN(const RecordPtr stored,
                           inner_->Put(ctx, key, *std::move(sealed), options));
  return WithValue(*stored, std::move(value));
}

std::unique_ptr<StorageWatch> SealedStorage::Watch(std::string prefix, Revision after,
                                                   std::function<void()> wake) {
  return std::make_unique<OpeningWatch>(*this,
                                        inner_->Watch(std::move(prefix), after, std::move(wake)));
}

}  // namespace keelson::registry
