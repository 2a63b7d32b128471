"""The colours that the charts share."""

# Okabe and Ito's colours for colour-blind readers, without the yellow. Marker shapes tell the lines apart too.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
INK, FAINT, GRID = "#333333", "#CFCFCF", "#EBEBEB"
