package lanehand.recorder;

/** What a call at the start of another library's method reports, and which local variables it passes; -1 is null. */
enum Hook {
  STARTED_4(1, -1),
  FINISHED_4(1, -1),
  FAILED_4(1, -1),
  ABORTED_4(1, -1),
  SKIPPED_4(1, -1),
  STARTED_5(1, -1),
  FINISHED_5(1, 2),
  SKIPPED_5(1, -1),
  VARIABLE(0, -1),
  SETS_PROPERTY(0, -1),
  GETS_PROPERTY(0, -1),
  ENVIRONMENT(-1, -1),
  OPAQUE(-1, -1),
  OPENS(1, -1),
  OPENS_WITH_OPTIONS(1, 2),
  OPENS_WITH_MODE(1, 2),
  COPIES(1, 2),
  MOVES(1, 2),
  MOVES_THIS(0, 1),
  WRITES(1, -1),
  WRITES_THIS(0, -1),
  EXAMINES(1, -1),
  EXAMINES_THIS(0, -1),
  OPENS_THIS(0, -1),
  LISTS_ARCHIVE(0, -1);

  final int first;
  final int second;

  Hook(int first, int second) {
    this.first = first;
    this.second = second;
  }

  boolean isOfJUnit() {
    return compareTo(VARIABLE) < 0;
  }
}
