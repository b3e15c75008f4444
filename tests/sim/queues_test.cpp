#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <random>
#include <vector>

#include "sim/agenda.hpp"
#include "sim/calendar_queue.hpp"
#include "sim/key.hpp"
#include "sim/sorted_queue.hpp"
#include "sim/sorting_network.hpp"
#include "sim/winner_tree.hpp"

namespace spotsim::sim {
namespace {

struct Diary {
  void write(int entry) { entries.push_back(entry); }
  std::vector<int> entries;
};

TEST(Agenda, CallsByTimeThenByOrderOfScheduling) {
  Agenda agenda;
  Diary diary;
  agenda.last_at<&Diary::write>(5, &diary, 4);
  agenda.at<&Diary::write>(5, &diary, 2);
  agenda.at<&Diary::write>(5, &diary, 3);
  agenda.cancel(agenda.at<&Diary::write>(1, &diary, 99));
  agenda.at<&Diary::write>(2, &diary, 1);
  agenda.at<&Diary::write>(kNever, &diary, 98);
  while (agenda.next_time() < kNever) agenda.run_next();
  EXPECT_THAT(diary.entries, testing::ElementsAre(1, 2, 3, 4));
  EXPECT_EQ(agenda.now(), 5);
}

TEST(Agenda, AnOldTicketCancelsNothing) {
  Agenda agenda;
  Diary diary;
  const Ticket old = agenda.at<&Diary::write>(1, &diary, 1);
  agenda.reset();
  agenda.at<&Diary::write>(1, &diary, 2);
  agenda.cancel(old);
  EXPECT_EQ(agenda.next_time(), 1);
}

TEST(WinnerTree, AlwaysKnowsTheEarliestEntry) {
  for (int slots = 1; slots <= 256; ++slots) {
    std::mt19937 random(slots);
    WinnerTree tree;
    std::map<int, WinnerTree::Entry> entries;
    for (int step = 0; step < 100; ++step) {
      const int slot = static_cast<int>(random() % slots);
      const Millis time = static_cast<Millis>(random() % 256);
      tree.grow(slot + 1);
      if (time % 3 == 0) {
        tree.cancel(slot);
        entries.erase(slot);
      } else {
        tree.set(slot, time);
        entries[slot] = WinnerTree::entry(time, slot);
      }
      tree.order();
      WinnerTree::Entry earliest = WinnerTree::kIdle;
      for (const auto& [each, entry] : entries) earliest = std::min(earliest, entry);
      ASSERT_EQ(tree.top(), earliest) << slots << " slots, step " << step;
    }
  }
}

TEST(SortingNetwork, SortsAnyCountAtAnyAddress) {
  using sorting_network::kSize;
  for (int trial = 0; trial < 2000; ++trial) {
    const int count = trial % (kSize + 1);
    const int offset = trial % 8;
    std::vector<std::uint32_t> given(offset + kSize);
    for (std::size_t i = 0; i < given.size(); ++i) given[i] = (Key(trial) / i).bits() >> 32;
    std::vector<std::uint32_t> sorted(given.size());
    sorting_network::sort(&given[offset], count, &sorted[offset]);
    std::sort(given.begin() + offset, given.begin() + offset + count);
    ASSERT_TRUE(
        std::equal(given.begin() + offset, given.begin() + offset + count, sorted.begin() + offset))
        << trial;
  }
}

template <class Queue>
void refill_beside_a_tree(Queue& queue, int slots, int& refilled) {
  std::mt19937 random(slots);
  // From tasks that all end at once to those of which a few outlast the ring of pages.
  std::lognormal_distribution<double> length(slots % 11, slots % 4 * 0.7);
  const Millis until = slots % 5 == 0 ? rounded(5 * length(random)) : kNever;
  WinnerTree tree;
  tree.grow(slots);
  for (int slot = 0; slot < slots; ++slot) {
    tree.set(slot, rounded(length(random)));
    ASSERT_TRUE(queue.add(slot, slot, tree.time_at(slot)));
  }
  tree.order();
  std::array<double, Queue::kMostAtOnce> lengths{};
  std::array<int, Queue::kMostAtOnce> owners{};
  for (int batch = 0, started = Queue::kMostAtOnce; batch < 10 && started == Queue::kMostAtOnce;
       ++batch) {
    std::ranges::generate(lengths, [&] { return length(random); });
    started = queue.refill(lengths, 1, until, 0, owners.data());
    for (int task = 0; task < started; ++task, ++refilled) {
      const Millis now = WinnerTree::time_of(tree.top());
      ASSERT_EQ(owners[task], WinnerTree::slot_of(tree.top())) << slots << " slots";
      ASSERT_LE(now, until);
      tree.set(owners[task], now + 1 + rounded(lengths[task]));
    }
    for (int task = 0; task < started; ++task)
      ASSERT_EQ(queue.latest_on(owners[task]).end, tree.time_at(owners[task]));
  }
}

TEST(CalendarQueue, RefillsSlotsInTheOrderOfTheTree) {
  int refilled = 0;
  for (int slots = 1; slots <= 400; slots += 3) {
    CalendarQueue calendar;
    ASSERT_TRUE(calendar.reset(0, std::exp(slots % 11) / slots, slots));
    refill_beside_a_tree(calendar, slots, refilled);
  }
  EXPECT_GT(refilled, 50'000);
}

TEST(SortedQueue, RefillsSlotsInTheOrderOfTheTree) {
  int refilled = 0;
  SortedQueue sorted;
  for (int slots = 1; slots <= SortedQueue::kMostSlots; ++slots) {
    sorted.reset(0, slots);
    refill_beside_a_tree(sorted, slots, refilled);
  }
  EXPECT_GT(refilled, 50'000);
}

TEST(SortedQueue, GoesOnForDaysAndGivesUpAtATaskOfADay) {
  SortedQueue sorted;
  sorted.reset(0, 2);
  ASSERT_TRUE(sorted.add(0, 0, kHour) && sorted.add(1, 1, 2 * kHour));
  std::array<int, 100> owners{};
  EXPECT_EQ(sorted.refill(std::vector<double>(100, 5 * kHour), 0, kNever, 0, owners.data()), 100);
  EXPECT_EQ(sorted.latest_on(1).end, 252 * kHour);
  EXPECT_EQ(sorted.refill(std::vector<double>(1, kDay), 0, kNever, 0, owners.data()), 0);
}

}  // namespace
}  // namespace spotsim::sim
