"""The words that invented customers are made of, the commonest first."""

from itertools import product

GIVEN_NAMES = """
James Maria Robert Anna Michael Sarah David Elizabeth William Laura Daniel Emma Thomas Sofia Joseph Olivia Richard
Hannah Christopher Julia Matthew Katherine Andrew Grace Anthony Margaret Mark Rebecca Paul Alice Steven Emily Peter
Jennifer Samuel Clara Benjamin Susan George Helen Edward Rachel Carlos Lucy Nicholas Patricia Henry Victoria Jonathan
Isabel Ahmed Fatima Luis Nina Patrick Chloe Simon Amelia Oliver Diana Martin Teresa Omar Priya Victor Elena Adam Ruth
Felix Naomi Hugo Irene Ivan Leila Kevin Monica Arthur Paula Oscar Vera Raj Mei Wei Yuki Kenji Aisha Tariq Zoe Diego
Carmen Mateo Ingrid Lars Astrid Pavel Olga Dmitri Natalia Marco Giulia Stefan Greta Kwame Amara Emeka Nadia Hassan
Yasmin Arjun Deepa Sanjay Anika Liam Niamh Declan Fiona Callum Megan Owen Bethan José Inés André Chloé René Zoë Björn
Agnes Walter Edith Harold Mabel Leonard Sylvia Bernard Judith Gordon Denise Trevor Yvonne Russell Bridget Vincent
Miriam Gabriel Esther Isaac Lydia Caleb Phoebe Jasper Matilda Rafael Beatriz Tomasz Marta Andrei Ioana Emre Selin
""".split()  # noqa: SIM905

NICKNAMES = {
    "Andrew": "Andy", "Anthony": "Tony", "Benjamin": "Ben", "Christopher": "Chris", "Daniel": "Dan", "David": "Dave",
    "Edward": "Ted", "Elizabeth": "Liz", "James": "Jim", "Jennifer": "Jenny", "Joseph": "Joe", "Katherine": "Kate",
    "Margaret": "Maggie", "Matthew": "Matt", "Michael": "Mike", "Nicholas": "Nick", "Rebecca": "Becky",
    "Richard": "Rick", "Robert": "Bob", "Samuel": "Sam", "Susan": "Sue", "Thomas": "Tom", "William": "Bill",
}  # fmt: skip

_COMMON_SURNAMES = """
Smith Garcia Johnson Nguyen Brown Patel Miller Kim Davis Martinez Wilson Chen Taylor Khan Anderson Lopez Moore Singh
Clark Murphy Walker Silva Young Cohen Wright Novak Scott Rossi Baker Müller Campbell Okafor Evans Tanaka Turner Kowalski
O'Brien Hernández Stewart Ivanov Morris Haddad Cooper Larsen Bennett Dubois Foster Yilmaz McDonald Mensah
""".split()  # noqa: SIM905

_STEMS = """
Ash Black Brad Brook Cald Carl Clay Cran Dal Dun East Elm Fair Fern Gold Green Hal Hart Haw Hazel High Holm Kings Kirk
Lang Lind Lock Mar Mill Moor New Nor Oak Pem Pen Rad Raven Red Ross Row Rush Sand Shel Stan Stock Sut Thorn Wake Wal
West Whit Wil Win Wood Alder Amber Barn Beck Birch Bram Bur Chad Chester Cliff Cold Copper Craw Cross Dray Eller Farn
Fox Gar Glen Gray Had Harrow Heather Hol Hunt Ken Lake Lark Long Maple Marsh Mel North Pick Rams Ridge Rose Silver
Spring Stone Summer Swan Tal Under Water Wey Willow Wolf Yard
""".split()  # noqa: SIM905

_ENDINGS = """
ton ley field ford wood well worth man son by ham more ridge croft dale bury wick stead combe shaw hurst brook gate land
stone berg mont holt bourne cott den side water thorpe lake haven mere port view bridge
""".split()  # noqa: SIM905

PLACES = list(dict.fromkeys(stem + ending for ending, stem in product(_ENDINGS, _STEMS) if stem.lower() != ending))
SURNAMES = _COMMON_SURNAMES + PLACES
STREET_KINDS = {"Street": "St", "Road": "Rd", "Avenue": "Ave", "Court": "Ct", "Place": "Pl", "Terrace": "Ter"}
# Reserved for examples, so that no invented address reaches anybody.
MAIL_DOMAINS = ["example.com", "example.org", "example.net", "post.example", "inbox.example"]
