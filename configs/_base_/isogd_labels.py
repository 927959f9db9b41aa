# Which of IsoGD's clips show one of the default gestures. Model-labelled, from four frames a clip.


def clips(test: str = "", train: str = "") -> str:
    """Give a pattern for the test_ and train_ clips with these numbers."""
    names = [f"test_{number:0>5}" for number in test.split()]
    names += [f"train_{number:0>5}" for number in train.split()]
    return "|".join(names)


# A label, and the seconds after the arm's arrival from which it can be named.
isogd_commands = {
    clips(test="25 131 189", train="6"): ("raise", 0.2),
    clips(test="5 124 174", train="31 34 46 49 56 146 185"): ("point", 0.1),
    clips(test="82 126 196", train="124 156 173"): ("stop", 0.0),
    clips(test="140 185", train="90 195"): ("thumbs_up", 0.1),
    clips(test="55 83"): ("thumbs_down", 0.1),
    clips(test="195", train="53 101"): ("pause", 0.2),
    clips(test="188", train="74 118"): ("cross_hands", 0.1),
}
# These come near enough to a gesture to be neither one nor none. All the others are none.
isogd_doubtful = clips(
    test="""
    1 3 9 12 13 14 15 18 19 20 21 23 24 29 32 33 34 36 38 41 42 44 45 46 48 49 52 54 62 67 69 70
    71 74 75 76 79 81 84 85 86 88 90 91 92 93 94 96 98 99 103 105 109 110 113 114 115 118 123
    125 127 128 130 133 134 138 141 144 147 148 150 152 154 156 157 167 169 175 179 181 182 183
    184 187 191 192 193 194 197
    """,
    train="""
    5 7 10 13 17 29 33 35 37 39 41 44 50 54 61 65 66 67 69 71 77 78 79 85 88 93 94 100 102 105
    106 107 109 111 112 113 114 116 117 120 122 126 131 134 135 138 140 145 150 153 154 155 157
    161 165 167 168 171 172 176 179 181 186 190 191 192 196 197 198 200
    """,
)
