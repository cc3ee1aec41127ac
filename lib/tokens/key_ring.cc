// SPDX-License-Identifier: Apache-2.0
#include "tokens/key_ring.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/status_code.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"

namespace keelson::tokens {
namespace {

void AddOnce(KeyPtr key, Keys& keys) {
  if (std::ranges::find(keys, key->id, &Key::id) == keys.end()) keys.push_back(std::move(key));
}

}  // namespace

StoredKey::StoredKey(std::shared_ptr<Storage> storage, const std::string& key_root, Guard guard)
    : storage_(std::move(storage)),
      name_(Cat(key_root, kFolder, "/token-signing-key")),
      guard_(std::move(guard)) {}

KeyPtr StoredKey::Remembered(const Context& ctx) {
  const std::lock_guard lock(mutex_);
  if (key_ == nullptr) return nullptr;
  const absl::StatusOr<StorageWatch::Batch> news = watch_->Read(ctx, {});
  if (!news.ok() || !news->changes.empty()) key_ = nullptr;
  return key_;
}

absl::StatusOr<KeyPtr> StoredKey::Read(const Context& ctx) {
  KEELSON_ASSIGN_OR_RETURN(const Storage::Page page,
                           storage_->Range(ctx, {.prefix = name_, .limit = 1}));
  if (page.records.empty() || page.records.front()->key != name_) return KeyPtr();
  const std::string& pem = page.records.front()->value;
  if (KeyPtr known = Remembered(ctx); known && known->private_pem == pem) return known;

  const std::string what = Cat("the stored value ", Quote(name_));
  const absl::Status& fault = page.records.front()->fault;
  const absl::StatusOr<KeyPtr> key =
      fault.ok() ? ReadSigningKey(pem, what) : Explained(what, fault);
  if (!key.ok()) {
    return InternalError(
        Cat(key.status().message(), "; delete it, or give the server a signing key"));
  }
  std::unique_ptr<StorageWatch> watch = storage_->Watch(name_, page.revision, nullptr);
  const std::lock_guard lock(mutex_);
  watch_.swap(watch);
  return key_ = *key;
}

absl::StatusOr<KeyPtr> StoredKey::ReadOrMake(const Context& ctx) {
  while (true) {
    KEELSON_ASSIGN_OR_RETURN(KeyPtr found, Read(ctx));
    if (found != nullptr) return found;
    KEELSON_RETURN_IF_ERROR(guard_(ctx));
    KEELSON_ASSIGN_OR_RETURN(KeyPtr made, MakeSigningKey());
    absl::Status stored = storage_->Put(ctx, name_, made->private_pem, {}).status();
    if (stored.ok()) return made;
    if (!IsAlreadyExists(stored)) return stored;
  }
}

absl::Status StoredKey::Reseal(const Context& ctx) {
  const absl::StatusOr<RecordPtr> record = storage_->Get(ctx, name_);
  if (!record.ok() || !(*record)->stale) {
    return IsNotFound(record.status()) ? absl::OkStatus() : record.status();
  }
  return storage_->Put(ctx, name_, (*record)->value, {.expected = (*record)->modified}).status();
}

KeyRing::KeyRing(KeyPtr signing, std::shared_ptr<StoredKey> stored, Keys verifying)
    : signing_(std::move(signing)), stored_(std::move(stored)) {
  if (signing_ != nullptr) given_.push_back(signing_);
  for (KeyPtr& key : verifying) AddOnce(std::move(key), given_);
}

absl::StatusOr<KeyPtr> KeyRing::Signing(const Context& ctx) {
  if (signing_ != nullptr) return signing_;
  return stored_->ReadOrMake(ctx);
}

absl::StatusOr<Keys> KeyRing::Trusted(const Context& ctx, const std::string& id) {
  const auto wanted = [&](const KeyPtr& key) { return key && (id.empty() || key->id == id); };
  Keys keys;
  std::ranges::copy_if(given_, std::back_inserter(keys), wanted);
  if (stored_ == nullptr || (!id.empty() && !keys.empty())) return keys;
  KeyPtr own = stored_->Remembered(ctx);
  if (!wanted(own)) {
    KEELSON_ASSIGN_OR_RETURN(own, stored_->Read(ctx));
  }
  if (wanted(own)) AddOnce(std::move(own), keys);
  return keys;
}

absl::StatusOr<Keys> KeyRing::Published(const Context& ctx) {
  KEELSON_ASSIGN_OR_RETURN(KeyPtr signing, Signing(ctx));
  Keys keys = given_;
  AddOnce(std::move(signing), keys);
  return keys;
}

}  // namespace keelson::tokens
