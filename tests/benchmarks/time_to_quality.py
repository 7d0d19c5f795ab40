"""Seconds of CPU training until a recipe reaches the distance that its classic twin ends on.

    python tests/benchmarks/time_to_quality.py RECIPE DISTANCE [--data PICTURES] [--whole]

The recipe keeps its usual schedule. With --data, the distance is the patch distance. The time spent
measuring is left out. The classic's time in PyTorch is its number of steps times the step that
steps.py measures.
"""

import time

import click

import minigan as mg
from minigan.study.metrics import score_digits


class Stopwatch(mg.Callback):
    def __init__(self, target, own_data, whole):
        self.target, self.own_data, self.whole = target, own_data, whole
        self.measuring, self.reached = 0.0, False

    def on_log(self, run, row):
        digits = run.examples.is_pictures and not self.own_data
        if run.step % (500 if digits else 100):
            return
        seconds, started = run.seconds - self.measuring, time.perf_counter()
        if digits:
            labels = run.conditions(10_000)
            scores = score_digits(run.generate(run.latents(10_000), labels), labels)
            distance = scores.distance
            more = "" if labels is None else f", obeyed {scores.obedience:.1%}"
        else:
            name = "patch_distance" if self.own_data else "distance"
            distance, more = mg.evaluate(run).scores[name].generated, ""
        self.measuring += time.perf_counter() - started
        reached = distance <= self.target and not self.reached
        self.reached |= reached
        if reached or self.whole:
            print(f"step {run.step:,}: {seconds:.1f} s, distance {distance:.3g}{more}", flush=True)
        if reached and not self.whole:
            raise mg.StopTraining


@click.command(help=__doc__)
@click.argument("recipe")
@click.argument("distance", type=float)
@click.option("--data", help="A folder or zip of pictures.")
@click.option("--whole", is_flag=True, help="Print every measurement, to the run's end.")
def main(recipe, distance, data, whole):
    watch = Stopwatch(distance, data is not None, whole)
    mg.train(recipe, data, device="cpu", log_every=100, callbacks=[watch], progress=False)
    if not watch.reached:
        print("It was never reached.")


if __name__ == "__main__":
    main()
