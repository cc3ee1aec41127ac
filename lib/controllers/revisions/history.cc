// SPDX-License-Identifier: Apache-2.0
#include "controllers/revisions/history.h"

#include <algorithm>
#include <limits>

#include "base/strings.h"

namespace keelson::controllers {
namespace {

std::int64_t NextRevisionNumber(const Revisions& sorted) {
  if (sorted.empty()) return 1;
  return std::min(sorted.back()->revision(), std::numeric_limits<std::int64_t>::max() - 1) + 1;
}

}  // namespace

absl::StatusOr<RevisionHistory::Recorded> RevisionHistory::Record(const Context& ctx,
                                                                  RevisionSubject subject) const {
  const auto any = [](const Object& /*revision*/) { return true; };
  Recorded recorded;
  Revisions& older = recorded.older;
  KEELSON_ASSIGN_OR_RETURN(
      older, internal::Typed<Revision>(
                 claims_.Claim(ctx, subject.metadata, OwnersSelector(subject.selector), any, any)));
  SortRevisions(older);
  const std::string data = RevisionData(subject.pattern, subject.style);
  for (std::size_t i = older.size(); i-- > 0 && recorded.newest == nullptr;) {
    if (!RecordsTemplate(*older[i], subject, data)) continue;
    recorded.newest = older[i];
    older.erase(older.begin() + static_cast<std::ptrdiff_t>(i));
  }

  const std::int64_t next = NextRevisionNumber(older);
  if (recorded.newest == nullptr) {
    KEELSON_ASSIGN_OR_RETURN(Revision made, Add(ctx, subject, data, next));
    recorded.newest = std::make_shared<Revision>(std::move(made));
  } else if (recorded.newest->revision() < next) {
    Revision reused = *recorded.newest;
    reused.set_revision(next);
    KEELSON_ASSIGN_OR_RETURN(reused, revisions_.Update(ctx, std::move(reused)));
    recorded.newest = std::make_shared<Revision>(std::move(reused));
  }
  recorded.collisions = subject.collisions;
  return recorded;
}

absl::Status RevisionHistory::Remove(const Context& ctx, const Revisions& doomed) const {
  for (const auto& revision : doomed) {
    if (revision->metadata().has_deletion_timestamp()) continue;
    KEELSON_RETURN_IF_ERROR(revisions_.Delete(ctx, *revision));
  }
  return absl::OkStatus();
}

// Counts a collision for each name that is taken by another template.
absl::StatusOr<RevisionHistory::Revision> RevisionHistory::Add(const Context& ctx,
                                                               RevisionSubject& subject,
                                                               const std::string& data,
                                                               std::int64_t number) const {
  absl::StatusOr<Revision> found = FindOrCreate(ctx, MakeRevision(subject, data, number));
  while (found.ok() && !RecordsTemplate(*found, subject, data)) {
    ++subject.collisions;
    found = FindOrCreate(ctx, MakeRevision(subject, data, number));
  }
  if (!found.ok() && !IsOvertaken(found.status()) && !ctx.done()) {
    events_.Record(ctx, subject.kind, subject.metadata,
                   {"Warning", "FailedCreate",
                    Cat("Error creating a ControllerRevision: ", found.status().message())});
  }
  return found;
}

absl::StatusOr<RevisionHistory::Revision> RevisionHistory::FindOrCreate(
    const Context& ctx, const Revision& wanted) const {
  const ObjectKey key = KeyOf(wanted.metadata());
  if (const auto cached = revisions_.Find(key)) return *cached;
  absl::StatusOr<Revision> made = revisions_.Create(ctx, wanted);
  if (!IsAlreadyExists(made.status())) return made;
  // If it is a stranger's, its news would wake no one.
  KEELSON_ASSIGN_OR_RETURN(Object stored,
                           revisions_.untyped().api().In(key.namespace_).Get(ctx, key.name));
  return std::move(stored.As<Revision>());
}

}  // namespace keelson::controllers
