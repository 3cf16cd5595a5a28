"""The rows of forecasts as series: their order in time, and the naive forecasts that earlier rows give."""
