"""What joins the services: training, evaluation, checks, sweeps and reports."""
