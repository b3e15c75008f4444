#include "models/spark/playback.hpp"

#include <gmock/gmock.h>

#include "tests/support/model_specs.hpp"

namespace spotsim::test {
namespace {

using spark::DriverEvent;

// All that an application tells of one run.
struct Report {
  std::vector<std::pair<Millis, DriverEvent::Kind>> events;
  Millis busy = 0;
  Millis recomputed = 0;
  spark::Committed committed;

  Millis end() const { return events.back().first; }
  bool operator==(const Report&) const = default;
};

// Two hosts of one slot each end the map stage at 20 s, and the reduce stage at 30 s.
spark::StageGraph map_and_reduce() {
  spark::StageGraph graph = chain_of({{4, 10 * kSecond, kGiB}, {2, 10 * kSecond}});
  graph.stages[1].interactive = true;  // Its end therefore commits it.
  return graph;
}

// The script is the same for an Application and a Playback that have been started.
template <class App>
Report run_losing_a_host(App& app, Millis loss, const spark::Committed& committed) {
  Report report;
  const auto finishes_before = [&](Millis until) {
    for (app.advance(until); !app.events().empty(); app.advance(until)) {
      for (const DriverEvent& event : std::exchange(app.events(), {}))
        report.events.emplace_back(app.now(), event.kind);
      if (report.events.back().second == DriverEvent::kPhaseFinished) return true;
    }
    return false;
  };
  app.add_host({});
  const spark::HostId host = app.add_host({});
  app.start_phase(0, {.work = sim::Key(2), .noise = sim::Key(3)});
  if (!finishes_before(loss)) {
    app.at(loss).lose_host(host, {});
    EXPECT_TRUE(finishes_before(kNever));
  }
  app.at(app.now()).stop();
  report.busy = app.counters().busy;
  report.recomputed = app.counters().recomputed;
  report.committed = committed;
  return report;
}

class Playback : public testing::Test {
 protected:
  Report play(const spark::Workload& workload, Millis loss, spark::Trace* trace = nullptr) {
    spark::Committed committed(workload.stages().size());
    spark::Playback playback(workload, config_);
    playback.start(0, sim::Key(1), committed, trace, &recordings_);
    return run_losing_a_host(playback, loss, committed);
  }

  Report simulate(const spark::Workload& workload, Millis loss) {
    spark::Committed committed(workload.stages().size());
    spark::Application application(workload, config_);
    application.start(0, sim::Key(1), committed, nullptr);
    return run_losing_a_host(application, loss, committed);
  }

  spark::Workload workload_{{{"phase", map_and_reduce()}}, {}};
  spark::Config config_ = plain_spark();
  spark::Recordings recordings_;
};

TEST_F(Playback, RepeatsARunWithoutRecordingAnythingMore) {
  const Report first = play(workload_, 15 * kSecond);
  EXPECT_EQ(first.end(), 60 * kSecond);
  EXPECT_THAT(first.committed, testing::ElementsAre(0, 1));
  const std::size_t steps = recordings_.steps.size();
  EXPECT_EQ(play(workload_, 15 * kSecond), first);
  EXPECT_EQ(recordings_.steps.size(), steps);
}

TEST_F(Playback, AnswersFromTheRecordingAndDoesNotSimulate) {
  EXPECT_EQ(play(workload_, kNever).busy, 60 * kSecond);
  for (spark::Counters& counters : recordings_.counters) counters.busy = 7;
  EXPECT_EQ(play(workload_, kNever).busy, 7);
}

TEST_F(Playback, BranchesAtTheFirstDifferenceAndKeepsBothBranches) {
  EXPECT_EQ(play(workload_, kNever).end(), 30 * kSecond);
  EXPECT_EQ(play(workload_, 15 * kSecond).end(), 60 * kSecond);
  EXPECT_EQ(std::ranges::count(recordings_.steps, spark::Call::kStartPhase,
                               [](const auto& step) { return step.call.kind; }),
            1);
  const std::size_t steps = recordings_.steps.size();
  EXPECT_EQ(play(workload_, kNever).end(), 30 * kSecond);
  EXPECT_EQ(play(workload_, 15 * kSecond).end(), 60 * kSecond);
  EXPECT_EQ(recordings_.steps.size(), steps);
}

// The even workload has losses at the very instants at which tasks, stages and the phase end.
TEST_F(Playback, TellsWhatAnApplicationWouldWheneverTheHostIsLost) {
  const spark::Workload noisy({{"phase", map_and_reduce()}}, {.task = 0.5});
  for (const spark::Workload* const workload : {&std::as_const(workload_), &noisy}) {
    // A stride of 17 visits each of 41 seconds twice, so branches come before and after others.
    for (int turn = 0; turn < 2 * 41; ++turn) {
      const Millis loss = turn * 17 % 41 * kSecond;
      EXPECT_EQ(play(*workload, loss), simulate(*workload, loss)) << "lost at " << loss;
    }
  }
}

TEST_F(Playback, ResumesFromSnapshotsAsIfItHadStartedOver) {
  const spark::Workload large(
      {{"phase", chain_of({{1500, kSecond, kGiB}, {1500, kSecond, kGiB}, {1500, kSecond}})}},
      {.task = 0.5});
  for (int turn = 0; turn < 23; ++turn) {
    const Millis loss = (1 + turn * 7 % 23) * 95 * kSecond;
    EXPECT_EQ(play(large, loss), simulate(large, loss)) << "lost at " << loss;
  }
  EXPECT_GT(std::ranges::count_if(recordings_.steps, &spark::Recordings::Step::snapshot), 0);
}

TEST_F(Playback, SharesNothingBetweenDifferentSettings) {
  EXPECT_EQ(play(workload_, kNever).end(), 30 * kSecond);
  config_.remote_shuffle = true;
  config_.remote_shuffle_slowdown = 2;
  EXPECT_EQ(play(workload_, kNever).end(), 60 * kSecond);
}

TEST_F(Playback, SimulatesARunThatIsTraced) {
  play(workload_, kNever);
  spark::Trace trace{.tasks = true};
  play(workload_, kNever, &trace);
  EXPECT_EQ(std::ranges::count(trace.notes, spark::Note::kTaskSucceeded, &spark::Note::kind), 6);
}

TEST_F(Playback, CatchesUpWhenTheLiveApplicationIsAskedFor) {
  play(workload_, kNever);
  spark::Committed committed(2);
  spark::Playback playback(workload_, config_);
  playback.start(0, sim::Key(1), committed, nullptr, &recordings_);
  playback.add_host({});
  playback.add_host({});
  playback.start_phase(0, {.work = sim::Key(2), .noise = sim::Key(3)});
  playback.advance(15 * kSecond);
  EXPECT_EQ(playback.at(15 * kSecond).live().load().tasks, 2);
  EXPECT_EQ(playback.live().next_time(), 20 * kSecond);
}

TEST_F(Playback, KeepsRecordingsOnlyWithinOneRun) {
  recordings_.begin_run(1, 1);
  play(workload_, kNever);
  recordings_.begin_run(1, 1);
  EXPECT_FALSE(recordings_.steps.empty());
  recordings_.begin_run(1, 2);
  EXPECT_TRUE(recordings_.steps.empty());
}

}  // namespace
}  // namespace spotsim::test
