"""The word lists behind the rules for lines, sentence ends and roles."""


def word_set(words: str) -> frozenset[str]:
    """The words of a space-separated list."""
    return frozenset(words.split())


# Abbreviations, in lower case and without their last full stop.
NEVER_FINAL = word_set(
    "mr mrs ms messrs mme mlle dr drs prof rev fr hon pres gov govs sen sens rep reps gen col maj capt cpl lt sgt adm "
    "cmdr det insp supt brig pvt pfc spc lieut atty asst msgr smt shri mt vs v cf viz e.g i.e eg ie "
    "bzw z.b d.h ggf vgl sog inkl evtl hr ee sra srta dra dott sig.ra p.ej ул им проф т.е т.к"
)
BEFORE_NUMBERS = word_set(
    "no nos vol vols p pp fig figs eq eqs eqn sec sect ch chap art arts para ref refs tab ca est tel ext op rs re ver "
    "jan feb mar apr jun jul aug sep sept oct nov dec max min avg abs nr núm pág av env cl ss стр рис"
)
SOMETIMES_FINAL = word_set(
    "etc al approx inc ltd co corp bros dept univ jr sr st ste ave blvd rd ft lb lbs oz govt assn esp incl resp misc "
    "calif fla mich ariz conn tenn colo okla minn wis neb nev ala ga va pa ky md vt esq anr ors suppl "
    "usw mio mrd ca str ud uds ecc гг руб тыс млн млрд др см"
)
# After "U.S." or "Inc." a capital may belong to a name, so only words that are not names show a new sentence.
SENTENCE_OPENERS = word_set(
    "A According After All Also Although An And Another As At Because Before Both But By Despite During Each Even For "
    "From He Her Here His How However I If In Instead It Its Many Meanwhile Most My Nobody Now On Once Our Several She "
    "Since So Some Such That The Their Then There Therefore These They This Those Though Thus To We What When Where "
    "While Why With Yet You Der Die Das Er Es Sie Wir Il Elle Ils Les Nous Он Она Они Это Мы"
)
# No sentence or heading ends in one of these, so a line that does was wrapped.
NEVER_LAST = word_set("a an and as at because between by for from into its of or than that the their to with")
SELDOM_LAST = word_set("are been did has have in is no not never on was were will without - –")
# In German, a number and a full stop after the first kind of word or before the second is an ordinal: "am 3. Mai".
BEFORE_ORDINALS = word_set("am im vom zum zur beim der die das dem den des seinem seinen seiner ihrem ihren ihrer bzw.")
AFTER_ORDINALS = word_set("Januar Februar März Mai Juni Juli Oktober Dezember Jahrhundert Jahrhunderts Platz Mal")
# A hyphen at a line's end is kept after the first kind of word and before the second.
COMPOUND_STARTS = word_set("self well non half two three five twenty thirty forty fifty sixty seventy eighty ninety")
COMPOUND_ENDS = word_set("based year term scale called level related specific free driven owned quality")
