// A shard's file has a line with its version and a checksum. The fields follow in cereal's portable
// binary form, packed with zstd. Any change to them, or to the metrics, needs a new version.
#include <fmt/format.h>
#include <xxhash.h>
#include <zstd.h>

#include <cereal/archives/portable_binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/vector.hpp>
#include <nlohmann/json.hpp>
#include <span>
#include <sstream>

#include "scenarios/formats/files.hpp"
#include "scenarios/formats/units.hpp"
#include "tools/studies/runner/shard.hpp"

namespace cereal {

using namespace spotsim;
using namespace spotsim::tools;

static_assert(kMetrics == 44 && job::kFailureKinds == 16, "this is no longer version 7");

// Release 1.0 wrote version 1, in which some structs lack their last few fields. Release 1.1 wrote
// version 4. Both have fewer metrics, and nothing for a recommendation to go by.
constexpr std::size_t kMetricsBeforeVersion5 = 37;
constexpr int kShardVersion = 7;
thread_local int shard_version = kShardVersion;
thread_local std::int32_t shard_has_calendar = 0;

void transfer(auto& archive, auto& value) { archive(value); }

void transfer(auto& archive, sim::Wide& wide) {
  auto high = static_cast<std::int64_t>(wide >> 64);
  auto low = static_cast<std::uint64_t>(wide);
  archive(high, low);
  wide = sim::Wide{high} << 64 | low;
}
void transfer(auto& archive, std::shared_ptr<const Json>& point) {
  std::string text = point ? without_root(point->dump()) : "";
  archive(text);
  if (!point) point = std::make_shared<Json>(Json::parse(text));
}

void transfer(auto& archive, std::vector<PeakOfAnHour>& hours) {
  hours.resize(kHoursOfADay);
  for (PeakTally& hour : hours) archive(hour);
}

template <class Value>
void transfer(auto& archive, std::array<Value, kMetrics>& metrics) {
  for (Value& each :
       std::span(metrics).first(shard_version < 5 ? kMetricsBeforeVersion5 : metrics.size()))
    transfer(archive, each);
}

// The last fields came with version 5, and those before them with version 4.
void transfer_all(auto& archive, auto fields, std::size_t new_in_version_4 = 0,
                  std::size_t new_in_version_5 = 0) {
  std::size_t left = std::tuple_size_v<decltype(fields)> -
                     (shard_version < 4 ? new_in_version_4 : 0) -
                     (shard_version < 5 ? new_in_version_5 : 0);
  std::apply(
      [&](auto&... field) { ((left > 0 ? (--left, transfer(archive, field)) : void()), ...); },
      fields);
}

void serialize(auto& archive, sim::Tally& t) {
  transfer_all(archive, std::tie(t.sum, t.sum_of_squares, t.count, t.least, t.most, t.buckets));
}

void serialize(auto& archive, sim::Interval& i) { archive(i.mean, i.low, i.high); }

void serialize(auto& archive, Tallies& t) {
  transfer_all(archive, std::tie(t.paired_risk_adjusted_cost, t.paired_cost, t.metrics));
  const std::size_t kinds = shard_version == 1 ? 11 : shard_version < 5 ? 14 : t.endings.size();
  for (std::int64_t& count : std::span(t.endings).first(kinds)) archive(count);
  archive(t.gains, t.losses);
}

void serialize(auto& archive, HorizonSums& h) {
  transfer_all(archive, std::tie(h.products, h.sums, h.runs, h.successes));
}

// The next four give the layouts from before version 7, which never change.
void transfer_earlier(auto& archive, scenario::Price& p) {
  using scenario::Price;
  bool is_estimated = false;
  archive(p.what, p.amount, p.per, p.source, is_estimated);
  // They tell the other bases only in words.
  p.basis = is_estimated                         ? Price::kEstimated
            : p.source.starts_with("list price") ? Price::kListed
            : p.source.ends_with(" an hour")     ? Price::kDerived
            : p.source == "from the bill"        ? Price::kBilled
                                                 : Price::kStated;
}
void transfer_earlier(auto& archive, scenario::Setup& s) {
  for (std::string& phrase : std::span(s.phrases).first(scenario::Setup::kDriverPlace))
    archive(phrase);
  archive(s.least_workers, s.most_workers, s.lacks_fallback, s.has_untimed_engine,
          s.has_assumed_stages, s.has_unpriced_traffic, s.errors, s.initial_workers, s.speed.factor,
          s.speed.basis);
  if (shard_version >= 6) archive(s.has_hdfs_on_spot);
  s.hardware.types = {s.phrases[scenario::Setup::kNodeTypes],
                      s.phrases[scenario::Setup::kExecutors]};
}
void transfer_earlier(auto& archive, scenario::MemoryVerdict& m) {
  archive(m.spilled, m.cache_missed, m.failure, m.logged_spill, m.doubt, m.heap_per_core,
          m.states_heap, m.overhead_per_core, m.headroom);
}
void transfer_earlier(auto& archive, scenario::Facts& f) {
  transfer_all(archive,
               std::tie(f.platform, f.cloud, f.cluster, f.workers, f.uses_spot, f.spot_driver,
                        f.changes_code, f.is_stream, f.jobs, f.market, f.market_is_measured,
                        f.hazard_per_hour, f.currency, f.prices, f.deadline, f.target, f.penalty,
                        f.runs_per_month, f.one_off_cost));
  std::array<std::int64_t, 4> idle_rates{};
  shard_version < 5
      ? archive(idle_rates)
      : archive(f.uncertainty, f.min_saving, f.setup, f.is_a_what_if, f.is_dated, f.month.lines,
                f.memory, f.due_by, f.time_zone, f.has_pods, f.is_a_tenant);
  transfer_all(archive, std::tie(f.fails_by_itself, f.crunch_lasts, f.indeterminate_stage, f.terms),
               4);
}

template <class Value>
  requires requires(Value value) { Value::fields(value); }
void serialize(auto& archive, Value& value) {
  if constexpr (requires { transfer_earlier(archive, value); }) {
    if (shard_version < 7) return transfer_earlier(archive, value);
  }
  transfer_all(archive, Value::fields(value));
}

void serialize(auto& archive, estate::Family& f) { archive(f.cloud, f.name); }
void serialize(auto& archive, scenario::LeftOut& l) { archive(l.job, l.reason); }
void serialize(auto& archive, bills::Unmatched& u) { archive(u.what, u.cost, u.reason); }
void serialize(auto& archive, bills::Group& g) { archive(g.name, g.cost); }
void serialize(auto& archive, bills::RecentPart& p) { archive(p.cost, p.share_of_period, p.runs); }
void serialize(auto& archive, scenario::Match& m) {
  archive(m.name, m.jobs, m.billed, m.spared, m.has_instances, m.has_fee, m.has_log);
  if (shard_version >= 5) archive(m.recent, m.is_far_off);
}
void serialize(auto& archive, scenario::Reconciliation& r) {
  archive(r.from, r.length, r.total, r.matches, r.unmatched, r.unbilled);
  if (shard_version >= 5) archive(r.left_out);
}

void serialize(auto& archive, JobResult& j) { transfer_all(archive, JobResult::fields(j), 2, 1); }

void serialize(auto& archive, PolicyResult& p) {
  transfer_all(archive, PolicyResult::fields(p), 0, 1);
  shard_has_calendar == 0 ? transfer_all(archive, std::tie(p.is_baseline, p.saving))
                          : transfer_all(archive, PolicyResult::calendar_fields(p), 4, 2);
}

void serialize(auto& archive, Shard& s) {
  shard_has_calendar = s.result.has_calendar() ? 1 : 0;
  archive(s.release, s.inputs, s.seed, s.runs, s.index, s.count, s.done, shard_has_calendar);
  if (shard_version >= 5) archive(s.result.today);
  if (shard_has_calendar == 0) return transfer_all(archive, StudyResult::fields(s.result));
  transfer_all(archive, StudyResult::calendar_fields(s.result), 3, 3);
}

}  // namespace cereal

namespace spotsim::tools {
namespace {

constexpr std::string_view kMagic = "spotsim shard ";

std::string heading_for(std::string_view body) {
  return fmt::format("{}{} {:016x}\n", kMagic, cereal::shard_version,
                     XXH64(body.data(), body.size(), 0));
}

}  // namespace

std::string shard_bytes(const Shard& shard) {
  cereal::shard_version = cereal::kShardVersion;
  std::ostringstream body;
  cereal::PortableBinaryOutputArchive archive(body);
  archive(shard);
  const std::string_view plain = body.view();
  std::string packed(ZSTD_compressBound(plain.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), plain.data(), plain.size(), 3));
  return heading_for(packed) + packed;
}

Shard parse_shard(std::string_view bytes, const std::string& source) {
  if (!bytes.starts_with(kMagic))
    throw InputError(source, "is no shard; `--shard I/N` writes those");
  const std::string_view rest = bytes.substr(kMagic.size());
  cereal::shard_version = plain_number<int>(rest.substr(0, rest.find(' '))).value_or(0);
  if (cereal::shard_version != 1 &&
      (cereal::shard_version < 4 || cereal::shard_version > cereal::kShardVersion))
    throw InputError(source,
                     "is a shard of a later release, or of a build that was never released");
  const std::string_view body = bytes.substr(std::min(bytes.size(), heading_for("").size()));
  if (!bytes.starts_with(heading_for(body))) throw InputError(source, "is damaged or cut short");
  Shard shard;
  try {
    std::string plain(ZSTD_getFrameContentSize(body.data(), body.size()), '\0');
    plain.resize(ZSTD_decompress(plain.data(), plain.size(), body.data(), body.size()));
    std::istringstream stream(std::move(plain));
    cereal::PortableBinaryInputArchive archive(stream);
    archive(shard);
  } catch (const std::exception&) {
    throw InputError(source, "is damaged");
  }
  if (shard.result.has_calendar()) shard.result.conclude();  // A sweep stores its conclusions.
  if (shard.result.has_calendar() && cereal::shard_version == 1) {
    add_once(shard.result.warnings,
             std::string("in shards of version 1, each job's intervals take its "
                         "runs as independent, and may be too narrow"));
  }
  return shard;
}

}  // namespace spotsim::tools
