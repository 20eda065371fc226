from hypothesis import given
from hypothesis import strategies as st

from foveate.stream.backlog import DEPTH, Backlog
from foveate.stream.credit import Credit
from foveate.stream.messages import Controls, Feedback
from foveate.stream.results import Event, Result


@given(st.integers(1, 5), st.lists(st.sampled_from(["send", "return", "lose", "probe"])))
def test_credit_is_neither_made_nor_lost_whatever_becomes_of_the_frames(lag, happenings):
    credit, ring, losses = Credit(lag, Controls()), [], 0
    for sequence, happening in enumerate([*happenings, "probe"]):
        if happening == "send" and credit.available:
            credit.spend(sequence)
            ring.append(sequence)
        elif happening == "return" and ring:
            losses -= credit.settle(ring.pop(0), Feedback(), Controls())
        elif happening == "lose" and ring:
            ring.pop()
            losses += 1
        elif happening == "probe":
            losses += len(ring) - credit.settle(sequence, None, Controls())
            ring.clear()
        assert len(ring) <= credit.in_flight <= lag
        assert credit.available == (credit.in_flight < lag)
    assert losses == credit.in_flight == 0


def filled(dropped):
    backlog = Backlog(lambda result: result)
    for frame in range(30):
        backlog.put(Result(frame, 0.0, (1, 1), [], [], [Event("learned", frame)], dropped=dropped))
    return [backlog.take() for _ in range(len(backlog))]


def test_old_live_results_give_way_but_their_events_do_not():
    results = filled(dropped=0)
    assert [result.frame for result in results] == list(range(30 - DEPTH, 30))
    assert {result.dropped for result in results} == {30 - DEPTH}
    assert [event.id for result in results for event in result.events] == list(range(30))


def test_the_results_of_a_replay_all_wait():
    assert [result.frame for result in filled(dropped=None)] == list(range(30))
