// SPDX-License-Identifier: Apache-2.0
#include <cmath>

#include "base/strings.h"
#include "resources/flowcontrol/defaults.h"
#include "resources/flowcontrol/validation.h"
#include "resources/vocabulary.h"

namespace keelson::resources::flow {
namespace {

using Level = apf::PriorityLevelConfiguration;

constexpr int kMaxQueues = 10'000'000;
// A flow's hand of queues is dealt from a hash with this many bits.
constexpr int kHashBits = 60;
// Kubernetes keeps it for a version that it no longer serves.
constexpr char kReservedAnnotation[] =
    "flowcontrol.k8s.io/v1beta3-preserve-zero-concurrency-shares";

void ValidateQueuing(const apf::QueuingConfiguration& queuing, const Field& field) {
  if (queuing.queue_length_limit() <= 0) {
    (field / "queueLengthLimit").Invalid(queuing.queue_length_limit(), "must be positive");
  }
  const int queues = queuing.queues();
  if (queues <= 0) {
    (field / "queues").Invalid(queues, "must be positive");
  } else if (queues > kMaxQueues) {
    (field / "queues").Invalid(queues, Cat("must not be greater than ", kMaxQueues));
  }
  const int hand = queuing.hand_size();
  if (hand <= 0) {
    (field / "handSize").Invalid(hand, "must be positive");
  } else if (hand > queues) {
    (field / "handSize").Invalid(hand, Cat("should not be greater than queues (", queues, ")"));
  } else if (std::log2(queues) * hand > kHashBits) {
    (field / "handSize")
        .Invalid(hand, Cat("required entropy bits of deckSize ", queues, " and handSize ", hand,
                           " should not be greater than ", kHashBits));
  }
}

void ValidateLimitResponse(const apf::LimitResponse& response, const Field& field) {
  if (!(field / "type").OneOf(response.type(), {"Queue", "Reject"})) return;
  const Field queuing = field / "queuing";
  if (response.type() == "Reject") {
    if (response.has_queuing())
      queuing.Forbidden("must be nil if limited.limitResponse.type is not Queue");
  } else if (response.has_queuing()) {
    ValidateQueuing(response.queuing(), queuing);
  } else {
    queuing.Required("must not be empty if limited.limitResponse.type is Queue");
  }
}

template <typename Shares>
void ValidateShares(const Shares& shares, const Field& field) {
  if (shares.nominal_concurrency_shares() < 0) {
    (field / "nominalConcurrencyShares")
        .Invalid(shares.nominal_concurrency_shares(), "must be a non-negative integer");
  }
  (field / "lendablePercent").Between(shares.lendable_percent(), 0, 100);
}

void ValidateLimited(const apf::LimitedPriorityLevelConfiguration& limited, const Field& field) {
  ValidateShares(limited, field);
  if (limited.borrowing_limit_percent() < 0) {
    (field / "borrowingLimitPercent")
        .Invalid(limited.borrowing_limit_percent(), "if specified, must be a non-negative integer");
  }
  ValidateLimitResponse(limited.limit_response(), field / "limitResponse");
}

void ValidateLevelSpec(const apf::PriorityLevelConfigurationSpec& spec, const Field& field) {
  if (!(field / "type").OneOf(spec.type(), {"Exempt", "Limited"})) return;
  const Field limited = field / "limited";
  if (spec.type() == "Exempt") {
    if (spec.has_limited()) limited.Forbidden("must be nil if the type is not Limited");
    return ValidateShares(spec.exempt(), field / "exempt");
  }
  if (spec.has_exempt()) (field / "exempt").Forbidden("must be nil if the type is Limited");
  if (!spec.has_limited()) return limited.Required("must not be empty when type is Limited");
  ValidateLimited(spec.limited(), limited);
}

// Of the two mandatory levels, only the exempt one's shares can be changed.
void ValidateFixedSpec(const Level& level, const Field& field) {
  const std::string& name = level.metadata().name();
  const apf::PriorityLevelConfigurationSpec& fixed = DefaultLevels().at(name).spec();
  apf::PriorityLevelConfigurationSpec spec = level.spec();
  if (name == kExempt) *spec.mutable_exempt() = fixed.exempt();
  if (Equal(spec, fixed)) return;
  field.Invalid(level.spec(),
                Cat("spec of '", name, name == kExempt ? "' except the 'spec.exempt' field" : "'",
                    " must equal the fixed value"));
}

bool HasReservedAnnotation(const Level* level) {
  return level != nullptr && level->metadata().annotations().contains(kReservedAnnotation);
}

}  // namespace

void ValidateLevel(const Level& level, const Level* old, const Field& root) {
  if (HasReservedAnnotation(&level) && !HasReservedAnnotation(old)) {
    (root / "metadata" / "annotations")
        .Forbidden(Cat("annotation '", kReservedAnnotation, "' is forbidden"));
  }
  if (old != nullptr && Equal(level.spec(), old->spec())) return;
  const Field spec = root / "spec";
  if ((level.metadata().name() == kExempt) != (level.spec().type() == "Exempt")) {
    (spec / "type")
        .Invalid(level.spec().type(), "must be 'Exempt' if and only if `name` is 'exempt'");
  }
  ValidateLevelSpec(level.spec(), spec);
  if (IsMandatory(level.metadata().name())) ValidateFixedSpec(level, spec);
}

}  // namespace keelson::resources::flow
