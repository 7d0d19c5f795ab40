"""Tools for looking into a GAN: gradient checks, traces, metrics, latent tools, plots, reports."""
